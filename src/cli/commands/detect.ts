import { normalize } from 'node:path'
import type { Command } from 'commander'
import type { Face, SearchMode } from '../../face/index.ts'
import { checkOutputs, formatExamples } from '../arguments.ts'
import { type OutputOptions, printNote } from '../output.ts'
import {
  createDetectorOption,
  createSearchOption,
  formatBox,
  formatQualityAdvice,
  listPhotoFiles,
  printFileResults,
} from '../photos.ts'

interface DetectFlags extends OutputOptions {
  readonly out?: string
  readonly search?: SearchMode
  readonly detector?: string
}

type PrintedFace = Omit<Face, 'mesh'>

export function addDetectCommand(program: Command): Command {
  return program
    .command('detect')
    .description('find the faces in each picture, with their landmarks, pose and quality')
    .argument('<pictures...>', 'pictures, or folders of them')
    .option('-o, --out <path>', 'draw the faces on copies in this folder or, for one picture, in this file')
    .addOption(createSearchOption())
    .addOption(createDetectorOption())
    .addHelpText('after', formatExamples('detect party.jpg --out marked.png', 'detect photos/ --json'))
    .action(runDetect)
}

async function runDetect(paths: string[], { out, search, detector, json }: DetectFlags): Promise<void> {
  const { getAnnotatedPaths, writeAnnotatedPhoto, readPhotos } = await import('../../workflows/index.ts')

  const listedFiles = await listPhotoFiles(paths)
  // A repeated file would have the same output path twice.
  const files = out === undefined ? listedFiles : [...new Set(listedFiles.map(normalize))]
  const outputPaths = out === undefined ? [] : getAnnotatedPaths(files, out)
  await checkOutputs(
    outputPaths.map((path) => ({ path, kind: 'drawing' })),
    files,
  )

  async function* detectInFiles(): AsyncGenerator<
    { faces: PrintedFace[]; output?: string } | { error: Error }
  > {
    let fileIndex = 0
    for await (const result of readPhotos(files, { search, detector })) {
      const [file, output] = [files[fileIndex], outputPaths[fileIndex]]
      fileIndex++
      if (result.faces && output) await writeAnnotatedPhoto(output, file, result.faces)
      yield result.error ? result : { faces: result.faces.map(toPrintedFace), output }
    }
  }
  await printFileResults<PrintedFace>(files, detectInFiles(), {
    json,
    title: 'Searching',
    writesFiles: out !== undefined,
    formatFace,
  })
  if (out !== undefined && !process.exitCode) printNote(`Drew the faces in ${out}`)
}

const toPrintedFace = ({ box, score, landmarks, pose, quality }: Face): PrintedFace => ({
  box,
  score,
  landmarks,
  pose,
  quality,
})

function formatFace({ box, score, pose, quality }: PrintedFace): string {
  const angles = Object.entries(pose).map(([name, degrees]) => `${name} ${Math.round(degrees)}°`)
  return `${formatBox(box)}, score ${score.toFixed(2)}, ${angles.join(', ')}.${formatQualityAdvice(quality)}`
}

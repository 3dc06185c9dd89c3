import type { Command } from 'commander'
import { InputError } from '../../core/index.ts'
import type { Picture, Size } from '../../image/index.ts'
import {
  checkOutputs,
  checkUsage,
  createIgnoredCroppedOption,
  formatExamples,
  parseCounts,
} from '../arguments.ts'
import {
  formatIllustrationNote,
  formatPercent,
  formatTable,
  type OutputOptions,
  printResult,
} from '../output.ts'

interface ReconstructFlags extends OutputOptions {
  readonly components?: number[]
  readonly out?: string
}

export function addReconstructCommand(program: Command): Command {
  return program
    .command('reconstruct')
    .description('rebuild a face from more and more components')
    .argument('<model>', 'a model made by train')
    .argument('<picture>', 'the face to rebuild: a file, or a row of a MATLAB file such as faces.mat#17')
    .option('--components <counts>', 'the counts to try (default: 1,5,10,20,50,100 and all)', parseCounts)
    .option('-o, --out <png>', 'write a strip: the original, then each reconstruction')
    .addOption(createIgnoredCroppedOption())
    .addHelpText(
      'after',
      formatExamples('reconstruct people.model ann.png --components 5,20,50 -o strip.png'),
    )
    .action(runReconstruct)
}

async function readMainFace(file: string, size: Size): Promise<Picture> {
  const { readPhoto } = await import('../../workflows/index.ts')
  const [face] = (await readPhoto(file, { size, keep: 'main' })).faces
  if (!face) throw new InputError(`Found no face in ${file}. Use a photo in which the face is clear.`)
  return face.picture
}

async function runReconstruct(modelPath: string, file: string, flags: ReconstructFlags): Promise<void> {
  const { loadModel, parseMatRowName, writeDrawing } = await import('../../platform/node/index.ts')
  const { decodePhoto } = await import('../../workflows/index.ts')
  const { drawFaceSheet, reconstruct } = await import('../../recognition/index.ts')

  const { out: output } = flags
  const row = parseMatRowName(file)
  await checkOutputs([{ path: output, kind: 'drawing' }], [modelPath, row?.path ?? file])
  const model = await loadModel(modelPath)
  const isCropped = row || model.cropped || model.descriptor !== null
  const face = isCropped ? await decodePhoto(file, { grey: true }) : await readMainFace(file, model.size)
  const { original, steps } = checkUsage(() => reconstruct(model, face, flags.components))
  const strip = [original, ...steps.map((step) => step.picture)]
  if (output !== undefined) await writeDrawing(output, drawFaceSheet(strip, strip.length))

  const jsonSteps = steps.map(({ components, error, bytes, saved }) => ({ components, error, bytes, saved }))
  const illustrative = model.illustration !== null
  printResult(flags, { file, bytes: original.data.length, steps: jsonSteps, illustrative, output }, [
    ...formatTable([
      ['Components', 'Error (RMS grey levels)', `Bytes (of ${original.data.length})`, 'Storage saved'],
      ...steps.map((step) => [
        `${step.components}`,
        step.error.toFixed(2),
        `${step.bytes}`,
        formatPercent(step.saved, 2),
      ]),
    ]),
    ...(output === undefined ? [] : [`Saved ${output}: the original, then each reconstruction.`]),
    ...(illustrative ? [formatIllustrationNote(model.method)] : []),
  ])
}

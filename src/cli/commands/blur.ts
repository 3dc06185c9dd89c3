import { normalize } from 'node:path'
import type { Command } from 'commander'
import { UnreadableError } from '../../core/index.ts'
import type { BlurOptions } from '../../workflows/index.ts'
import { checkOutputs, formatExamples } from '../arguments.ts'
import { formatCount, type OutputOptions, printResult } from '../output.ts'
import { createDescriptorOption, createDetectorOption, listPhotoFiles, printFileError } from '../photos.ts'
import { withProgress } from '../progress.ts'

interface BlurFlags extends OutputOptions, Omit<BlurOptions, 'except'> {
  readonly out: string
  readonly except?: string
}

export function addBlurCommand(program: Command): Command {
  return program
    .command('blur')
    .description('write copies of photos and videos with the faces hidden')
    .argument('<files...>', 'photos, videos, or folders of them')
    .requiredOption('-o, --out <path>', 'a folder or, for one input, a file')
    .option('--except <model>', "leave this model's people visible")
    .addOption(createDetectorOption())
    .addOption(createDescriptorOption())
    .addHelpText(
      'after',
      formatExamples('blur party.jpg --out public.jpg', 'blur holiday/ --out shared/ --except family.model'),
    )
    .action(runBlur)
}

async function runBlur(
  paths: string[],
  { out, except, detector, descriptor, ...flags }: BlurFlags,
): Promise<void> {
  const { loadModel } = await import('../../platform/node/index.ts')
  const { blurFile, planBlurredFiles } = await import('../../workflows/index.ts')

  const options = { except: except === undefined ? undefined : await loadModel(except), detector, descriptor }
  const files = [...new Set((await listPhotoFiles(paths, { videos: true })).map(normalize))]
  const outputs = planBlurredFiles(files, out)
  await checkOutputs(outputs, [...files, except])
  for (const [i, file] of files.entries()) {
    try {
      const blurred = await withProgress('Blurring', undefined, (onProgress) =>
        blurFile(file, outputs[i], { ...options, onProgress }),
      )
      const output = outputs[i].path
      printResult(flags, { file, blurred, output }, [
        `${file}: hid ${formatCount(blurred, 'face')} in ${output}`,
      ])
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error
      printFileError(flags, file, error)
    }
  }
}

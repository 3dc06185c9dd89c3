import type { Command } from 'commander'
import { UnreadableError } from '../../core/index.ts'
import type { IdentifyOptions, Model } from '../../recognition/index.ts'
import type { IdentifiedFace, VideoOptions, WorkflowOptions } from '../../workflows/index.ts'
import {
  addMatchOptions,
  checkUsage,
  createIgnoredCroppedOption,
  formatExamples,
  parseCount,
} from '../arguments.ts'
import { type OutputOptions, printResult } from '../output.ts'
import {
  createDescriptorOption,
  createDetectorOption,
  createSearchOption,
  formatBox,
  formatQualityAdvice,
  listPhotoFiles,
  printFileError,
  printFileResults,
} from '../photos.ts'
import { withProgress } from '../progress.ts'

type IdentifyFlags = IdentifyOptions & WorkflowOptions & OutputOptions & Pick<VideoOptions, 'frameRate'>

export function addIdentifyCommand(program: Command): Command {
  const command = program
    .command('identify')
    .description('say who is in each picture or video, or that it is a stranger or not a face')
    .argument('<model>', 'a model made by train')
    .argument('<pictures...>', 'pictures, folders of them, or videos')
    .option(
      '--frame-rate <n>',
      'how many frames to examine for each second of video (default: 4)',
      parseCount,
    )
    .option('--candidates <n>', 'how many people to list in the JSON (default: 5)', parseCount)
    .addOption(createSearchOption())
    .addOption(createDetectorOption())
    .addOption(createDescriptorOption())
    .addOption(createIgnoredCroppedOption())
    .addHelpText(
      'after',
      formatExamples(
        'identify people.model party.jpg',
        'identify people.model clip.mp4',
        'identify people.model visitors/ --match mean --json',
      ),
    )
  return addMatchOptions(command).action(runIdentify)
}

async function runIdentify(modelPath: string, paths: string[], flags: IdentifyFlags): Promise<void> {
  const { isVideoFile, loadModel } = await import('../../platform/node/index.ts')
  const { identifyPhotos } = await import('../../workflows/index.ts')
  const { resolveIdentifyOptions } = await import('../../recognition/index.ts')

  const model = await loadModel(modelPath)
  checkUsage(() => resolveIdentifyOptions(flags, model.matching))
  const videos = new Set(paths.filter(isVideoFile))
  const files = await listPhotoFiles(paths.filter((path) => !videos.has(path)))

  const formatFace = ({ verdict, label, reason, box, quality }: IdentifiedFace): string =>
    `${verdict}${label === null ? '' : `, ${label}`}${model.cropped ? '' : `, ${formatBox(box)}`}. ${reason}${verdict === 'known' ? '' : formatQualityAdvice(quality)}`
  await printFileResults(files, identifyPhotos(model, files, flags), {
    json: flags.json,
    title: 'Identifying',
    formatFace,
  })
  for (const video of videos) await printAppearances(model, video, flags)
}

/** Formats `seconds` as minutes and seconds, such as 61:05.3. */
function formatVideoTime(seconds: number): string {
  const tenths = Math.round(10 * seconds)
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, '0')}`
}

async function printAppearances(model: Model, file: string, flags: IdentifyFlags): Promise<void> {
  const { findAppearances, identifyVideo } = await import('../../workflows/index.ts')
  const { resolveIdentifyOptions } = await import('../../recognition/index.ts')
  const { matching } = resolveIdentifyOptions(flags, model.matching)
  try {
    const tracks = await withProgress('Identifying', undefined, (onProgress) =>
      findAppearances(identifyVideo({ ...model, matching }, file, { ...flags, onProgress })),
    )
    const lines = tracks.map(
      ({ label, start, end }) =>
        `${label ?? 'a stranger'}, ${formatVideoTime(start)} to ${formatVideoTime(end)}`,
    )
    printResult(
      flags,
      { file, tracks },
      (tracks.length > 0 ? lines : ['no face found.']).map((line) => `${file}: ${line}`),
    )
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error
    printFileError(flags, file, error)
  }
}

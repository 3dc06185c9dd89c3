import type { Command } from 'commander'
import type { TrainingResult } from '../../workflows/index.ts'
import { checkOutputs, formatExamples, UsageError } from '../arguments.ts'
import { formatModelSummary, formatThreshold, printNote, printResult } from '../output.ts'
import { printPhotoReport, printSimilarLabels } from '../photos.ts'
import { withProgress } from '../progress.ts'
import { checkDroppedPeople, formatLabels, type ReplaceFlags } from '../retraining.ts'
import {
  addTrainingOptions,
  openTrainingDataset,
  resolveMethodOptions,
  type TrainingFlags,
} from '../training.ts'

export function addTrainCommand(program: Command): Command {
  const command = program
    .command('train')
    .description('learn the people in a data set or an album index, and save a model')
    .requiredOption('-o, --out <model>', 'the model file to write')
    .option('--replace', 'replace that model even if people who were enrolled in it would be lost')
    .addHelpText(
      'after',
      formatExamples(
        'train photos/ -o people.model',
        'train photos.album -o people.model',
        'train faces/ --cropped -o people.model',
        'train faces.csv --cropped --false-accept 0.1% -o people.model',
        "train faces/ --cropped --label-pattern '(happy|sad)' --false-accept 1 -o moods.model",
        'train YaleB_32x32.mat -o yale.model',
        'train faces/ --cropped --method eigenfaces --variance 0.9 -o textbook.model',
      ),
    )
  return addTrainingOptions(command).action(runTrain)
}

async function trainOnDataset(path: string, flags: TrainingFlags & ReplaceFlags): Promise<TrainingResult> {
  const { trainOnPhotos } = await import('../../workflows/index.ts')
  const dataset = await openTrainingDataset(path, flags)
  await checkOutputs(
    [{ path: flags.out, kind: 'model' }],
    dataset.samples.map(({ name }) => name),
  )
  const [options, ...otherOptions] = await resolveMethodOptions(dataset, flags)
  if (otherOptions.length > 0)
    throw new UsageError(
      'A model has one method, one --components or --variance, and one --drop. To compare several, use evaluate.',
    )
  await checkDroppedPeople(
    flags,
    dataset.samples.map(({ label }) => label),
  )
  const result = await withProgress('Training', dataset.samples.length, (onProgress) =>
    trainOnPhotos(dataset, { ...options, onProgress }),
  )
  printPhotoReport(result)
  printSimilarLabels(result.similarLabels)
  return result
}

/** The options that need photos, or another method than `neural`. */
const PHOTO_OPTIONS = [
  'cropped',
  'descriptor',
  'detector',
  'search',
  'components',
  'variance',
  'shrinkage',
  'drop',
  'lighting',
  'distance',
  'size',
  'labelPattern',
] as const

async function trainOnAlbum(path: string, flags: TrainingFlags): Promise<Pick<TrainingResult, 'model'>> {
  const { method = 'neural', falseAccept, match, neighbours } = flags
  const option =
    method === 'neural' ? PHOTO_OPTIONS.find((name) => flags[name] !== undefined) : `method ${method}`
  if (option !== undefined) {
    throw new UsageError(
      `An album index holds embeddings, so --${option.replace('labelPattern', 'label-pattern')} does not apply. Leave it out.`,
    )
  }
  const { openAlbumIndex } = await import('../../album/index.ts')
  await using index = await openAlbumIndex(path, { create: false })
  return { model: await index.train({ falseAccept, match, neighbours }) }
}

async function runTrain(path: string, flags: TrainingFlags & ReplaceFlags): Promise<void> {
  const { withFileLock, saveModel } = await import('../../platform/node/index.ts')
  const { summarise } = await import('../../recognition/index.ts')
  const { isAlbumIndexFile } = await import('../../album/index.ts')

  await checkOutputs([{ path: flags.out, kind: 'model' }], [path])
  const { model, ...photos } = await (isAlbumIndexFile(path) ? trainOnAlbum : trainOnDataset)(path, flags)
  // Checked again, because people may have been enrolled during training, or have no usable photo.
  const dropped = await withFileLock(flags.out, async (checkUnchanged) => {
    const labels = await checkDroppedPeople(flags, model.gallery.people)
    checkUnchanged()
    await saveModel(flags.out, model)
    return labels
  })
  if (dropped.length > 0) printNote(`The model that was replaced also knew ${formatLabels(dropped)}.`)
  const summary = summarise(model)
  const usedDetection = !model.cropped || model.descriptor !== null
  printResult(flags, usedDetection ? { ...summary, ...photos } : summary, [
    ...formatModelSummary(summary),
    ...(model.method === 'fisherfaces' && flags.shrinkage !== 0
      ? [`Shrinkage   ${flags.shrinkage ?? 'automatic'}; --shrinkage 0 gives the textbook's Fisherfaces`]
      : []),
    ...formatThreshold(summary),
    ...(model.descriptor === null ? [] : await formatNetworkAdvice(model.descriptor, flags.descriptor)),
    `Saved       ${flags.out}`,
  ])
}

/** How to get a better model than one made with the network `id`. `descriptor` is the user's choice, if any. */
async function formatNetworkAdvice(id: string, descriptor?: string): Promise<string[]> {
  const { hasMeasuredProfile } = await import('../../face/index.ts')
  const { bundledEmbeddingModel } = await import('../../workflows/index.ts')
  if (!hasMeasuredProfile(id))
    return [
      'Tip         The threshold is a cautious guess until you run: facespace models calibrate FILE.onnx <dataset>',
    ]
  return descriptor === undefined && id === bundledEmbeddingModel.id
    ? [
        'Tip         For far fewer mistakes, and more faces found, run "facespace models install" and train again.',
      ]
    : []
}

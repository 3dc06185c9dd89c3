/** Options and validation shared by `train` and `evaluate`. */
import type { Command } from 'commander'
import type { Dataset } from '../datasets/index.ts'
import type { MethodName, TrainOptions } from '../recognition/index.ts'
import type { PhotoTrainOptions } from '../workflows/index.ts'
import {
  addMatchOptions,
  checkUsage,
  parseCount,
  parseNumber,
  parsePattern,
  parseRate,
  parseSize,
} from './arguments.ts'
import { type OutputOptions, printSkippedFiles } from './output.ts'
import { createDescriptorOption, createDetectorOption, createSearchOption } from './photos.ts'

export interface TrainingFlags
  extends Omit<PhotoTrainOptions, 'components' | 'variance' | 'drop'>, OutputOptions {
  readonly components?: number[]
  readonly variance?: number[]
  readonly drop?: number[]
}

const collectNames = (text: string, previous?: string): string => (previous ? `${previous},${text}` : text)
const collectList =
  (parseItem: (text: string) => number) =>
  (text: string, previous: number[] = []): number[] => [
    ...previous,
    ...text.split(',').map((item) => parseItem(item.trim())),
  ]

/** Both commands parse lists, so that `train` can reject a list instead of using its last item. */
export function addTrainingOptions(command: Command, { compares = false } = {}): Command {
  const formatListHint = (example: string): string =>
    compares ? `; a list such as ${example} compares them` : ''
  command
    .argument('<dataset>', 'a folder with a subfolder a person, a path;label list, a CSV or a .mat file')
    .option('--cropped', 'each picture already is one face, so none is searched for')
    .option(
      `--method <name${compares ? 's' : ''}>`,
      `neural, gradient, fisherfaces or eigenfaces${formatListHint('eigenfaces,fisherfaces')} (default: neural, or gradient if cropped)`,
      collectNames,
    )
    .addOption(createDescriptorOption())
    .addOption(createSearchOption())
    .addOption(createDetectorOption())
    .option(
      '--false-accept <rate>',
      'the share of strangers that may get a name, as 0.01 or 1%; 1 names every face (default: 1%)',
      parseRate,
    )
    .option(
      '--components <n>',
      `how many components to keep${formatListHint('10,50,100')} (default: the method's)`,
      collectList(parseCount),
    )
    .option(
      '--variance <share>',
      `keep enough components for this share of variance, such as 0.9${compares ? '; in a comparison with eigenfaces, for that method only' : ''}`,
      collectList(parseNumber),
    )
    .option(
      '--shrinkage <amount>',
      'gradient and fisherfaces: from 0 to 1; 0 gives the textbook Fisherfaces (default: automatic)',
      parseNumber,
    )
    .option(
      '--drop <n>',
      `eigenfaces and fisherfaces: leave out the first n principal components${formatListHint('0,3')}`,
      collectList(parseNumber),
    )
    .option('--lighting <name>', 'pixel methods: none, equalise or tan-triggs (default: none)')
    .option(
      '--distance <name>',
      'pixel methods: euclidean, cosine or mahalanobis (default: euclidean, or cosine for fisherfaces with shrinkage and five or more people)',
    )
    .option(
      '--size <WxH>',
      'pixel methods: resize faces to this (default: 80x96 from photographs, or their commonest size if cropped)',
      parseSize,
    )
    .option(
      '--label-pattern <regex>',
      "take each label from the path, by the pattern's first group",
      parsePattern,
    )
  return addMatchOptions(command)
}

export async function openTrainingDataset(path: string, { labelPattern }: TrainingFlags): Promise<Dataset> {
  const { openDataset } = await import('../platform/node/index.ts')
  const dataset = await openDataset(path, { labelPattern })
  printSkippedFiles(dataset.passedOver)
  return dataset
}

type ResolvedTrainOptions = PhotoTrainOptions & { readonly method: MethodName }

/** The options of each requested model, validated against `dataset` before any image is decoded. */
export async function resolveMethodOptions(
  dataset: Dataset,
  flags: TrainingFlags,
): Promise<ResolvedTrainOptions[]> {
  const { expandOptionsByMethod } = await import('../evaluation/index.ts')
  const { checkDescriptorOption, checkTrainingSize, getDefaultMethod } = await import('../workflows/index.ts')
  const methodNames = flags.method ?? getDefaultMethod(flags.cropped || dataset.cropped)
  const methods = [...new Set(methodNames.split(',').map((name) => name.trim()))] as MethodName[]
  const methodOptions = checkUsage(() => expandOptionsByMethod<PhotoTrainOptions>(methods, flags))
  checkUsage(() => checkDescriptorOption(methods, flags.descriptor))
  for (const options of methodOptions) {
    await checkTrainingLabels(dataset, options)
    checkTrainingSize(dataset.samples.length, options)
  }
  return methodOptions as ResolvedTrainOptions[]
}

/** Throws if the method cannot be fitted to the data set's labels. A test set needs no such check. */
async function checkTrainingLabels({ samples }: Dataset, flags: TrainOptions): Promise<void> {
  const { checkLabels, resolveTrainOptions } = await import('../recognition/index.ts')
  checkLabels(
    resolveTrainOptions(flags),
    samples.map((sample) => sample.label),
  )
}

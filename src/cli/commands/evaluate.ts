import { basename, resolve } from 'node:path'
import { type Command, Option } from 'commander'
import { InputError } from '../../core/index.ts'
import type { Dataset } from '../../datasets/index.ts'
import type { EvaluatedFace, Plan, Protocol } from '../../evaluation/index.ts'
import type { MethodName } from '../../recognition/index.ts'
import {
  checkOutputs,
  checkUsage,
  formatExamples,
  parseCount,
  parseNumber,
  parsePattern,
} from '../arguments.ts'
import { printNote, printResult } from '../output.ts'
import { printPhotoReport } from '../photos.ts'
import { withProgress } from '../progress.ts'
import {
  addTrainingOptions,
  openTrainingDataset,
  resolveMethodOptions,
  type TrainingFlags,
} from '../training.ts'
import { runPairsEvaluation } from './evaluate-pairs.ts'

interface EvaluateFlags extends TrainingFlags, Protocol<string, string> {
  readonly groupPattern?: RegExp
  readonly report?: string
  readonly pairs?: string
}

export function addEvaluateCommand(program: Command): Command {
  const command = program
    .command('evaluate')
    .description('measure accuracy on pictures that training has not seen')
    .option('--folds <k>', 'test each of k parts against the others (default: 5)', parseCount)
    .addOption(
      new Option('--first <n>', "train on each label's first n pictures, and test on the rest")
        .argParser(parseCount)
        .conflicts('folds'),
    )
    .addOption(
      new Option('--test <dataset>', 'train on all, and test on this data set').conflicts(['first', 'folds']),
    )
    .addOption(
      new Option(
        '--indices <path>',
        'train and test as a .mat file with trainIdx and testIdx says, or as each in a folder does',
      ).conflicts(['first', 'folds', 'test', 'leaveOneOut', 'groupPattern', 'pairs']),
    )
    .addOption(
      new Option('--leave-one-out', 'test each picture against all the others').conflicts([
        'first',
        'folds',
        'test',
      ]),
    )
    .addOption(
      new Option('--group-pattern <regex>', 'keep pictures whose paths share a match in one fold')
        .argParser(parsePattern)
        .conflicts(['first', 'test']),
    )
    .addOption(
      new Option('--pairs <file>', "say same or different for each pair of a list in LFW's format").conflicts(
        [
          'first',
          'folds',
          'test',
          'leaveOneOut',
          'groupPattern',
          'strangers',
          'splits',
          'seed',
          'report',
          'falseAccept',
          'match',
          'neighbours',
        ],
      ),
    )
    .option(
      '--strangers <n>',
      'keep this many people, or this share, out of training as strangers',
      parseNumber,
    )
    .option('--splits <n>', 'how many times the strangers are drawn (default: 5)', parseCount)
    .option('--seed <n>', 'chooses the folds and the strangers (default: 1)', parseNumber)
    .option('--report <file.html>', 'write a page with the curves, the confusion matrix and the mistakes')
    .addHelpText(
      'after',
      formatExamples(
        'evaluate photos/ --first 3 --strangers 0.25',
        'evaluate lfw/ --pairs pairs.txt',
        'evaluate faces/ --cropped --method gradient,fisherfaces,eigenfaces --report report.html',
        'evaluate faces/ --cropped --first 5 --strangers 10',
        'evaluate faces/ --cropped --method eigenfaces --components 10,50,100',
        'evaluate day.csv --cropped --test night.csv',
        'evaluate YaleB_32x32.mat --indices 10Train/ --method eigenfaces,fisherfaces --drop 0,3 --shrinkage 0',
      ),
    )
  return addTrainingOptions(command, { compares: true }).action(runEvaluate)
}

async function runEvaluate(path: string, flags: EvaluateFlags): Promise<void> {
  if (flags.pairs !== undefined) return runPairsEvaluation(path, flags.pairs, flags)
  const { evaluateMethods, checkProtocol, listWarnings } = await import('../../evaluation/index.ts')
  const { formatCommandLine, formatEvaluationReport } = await import('../evaluation-output.ts')
  checkUsage(() => checkProtocol(flags))
  const dataset = await openTrainingDataset(path, flags)
  const methodOptions = await resolveMethodOptions(dataset, flags)
  const methods = [...new Set(methodOptions.map(({ method }) => method))]
  if (flags.variance && methods.length > 1 && methods.includes('eigenfaces'))
    printNote('--variance applies to eigenfaces only. The other methods keep their defaults.')
  const { plan, noFace } = await createEvaluationPlan(path, dataset, methods, flags)

  const results = await withProgress(
    'Training and testing',
    methodOptions.length * plan.rounds.length,
    (onProgress) => {
      let completedRounds = 0
      return evaluateMethods(plan, methods, {
        ...flags,
        sweep: flags.report !== undefined,
        illustrate: flags.report !== undefined,
        onRound: () => onProgress(++completedRounds),
      })
    },
  )
  listWarnings(results[0]).forEach(printNote)
  if (!plan.calibrate && flags.falseAccept === undefined) {
    printNote(
      'With so many splits, no thresholds are set, to save time. Add --false-accept 0.01 to see the verdicts.',
    )
  }
  const evaluationReport = {
    title: getDatasetTitle(path, flags.test),
    testTitle: flags.test && getDatasetTitle(flags.test, path),
    command: formatCommandLine(process.argv.slice(2)),
    plan,
    results,
  }
  if (flags.report !== undefined) {
    const { writeReport } = await import('../../workflows/index.ts')
    await writeReport(flags.report, evaluationReport)
    printNote(`Wrote ${flags.report}`)
  }
  const jsonResults = results.map((result) => ({ ...result, basis: undefined }))
  printResult(
    flags,
    { ...jsonResults[0], methods: jsonResults, noFace },
    formatEvaluationReport(evaluationReport),
  )
}

/** The base name of `path`, or the full path if `other` has the same base name. */
function getDatasetTitle(path: string, other?: string): string {
  const name = basename(resolve(path))
  return other !== undefined && name === basename(resolve(other)) ? path : name
}

async function createEvaluationPlan(
  path: string,
  dataset: Dataset,
  methods: readonly MethodName[],
  flags: EvaluateFlags,
): Promise<{ plan: Plan; noFace: string[] }> {
  const { planEvaluation } = await import('../../evaluation/index.ts')
  const { readEvaluatedFaces } = await import('../../workflows/index.ts')
  const { getSampleGroups, readIndices } = await import('../../platform/node/index.ts')
  const indices =
    flags.indices === undefined ? undefined : await readIndices(flags.indices, dataset.samples.length)
  const testSet = flags.test === undefined ? undefined : await openTrainingDataset(flags.test, flags)
  const imagePaths = [...dataset.samples, ...(testSet?.samples ?? [])].map(({ name }) => name)
  await checkOutputs(
    [{ path: flags.report, kind: 'report' }],
    [path, flags.test, flags.indices, ...imagePaths],
  )
  const groups = flags.groupPattern && getSampleGroups(path, dataset.samples, flags.groupPattern)
  const cropped = flags.cropped || dataset.cropped
  let noFace: string[] = []
  const readDatasetFaces = async (source: Dataset): Promise<EvaluatedFace[]> => {
    const { faces, report: photos } = await withProgress('Reading', source.samples.length, (onProgress) =>
      readEvaluatedFaces(source, { ...flags, cropped, methods, onProgress }),
    )
    if (photos) printPhotoReport(photos, 'which cannot train and count as wrong when tested')
    noFace = noFace.concat(photos?.noFace ?? [])
    return faces
  }
  const groupByName = new Map(dataset.samples.map(({ name }, i) => [name, groups?.[i]]))
  const faces = (await readDatasetFaces(dataset)).map((face) => ({
    ...face,
    group: groupByName.get(face.name!),
  }))
  if (indices && faces.length < dataset.samples.length) {
    throw new InputError(
      '--indices counts every picture, and some could not be read. Repair or replace those.',
    )
  }
  const test = testSet && (await readDatasetFaces(testSet))
  return { plan: planEvaluation(faces, { ...flags, test, indices }), noFace }
}

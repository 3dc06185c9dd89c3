import type { Command } from 'commander'
import { normalizeLabel } from '../../core/index.ts'
import type { SkippedFile } from '../../datasets/index.ts'
import type { EnrollmentResult, WorkflowOptions } from '../../workflows/index.ts'
import { createIgnoredCroppedOption, formatExamples, UsageError } from '../arguments.ts'
import { formatCount, type OutputOptions, printResult } from '../output.ts'
import {
  createDescriptorOption,
  createDetectorOption,
  createSearchOption,
  listPhotoFiles,
  printPhotoReport,
  printSimilarLabels,
  printTruncatedList,
} from '../photos.ts'
import { withProgress } from '../progress.ts'

export function addEnrollCommand(program: Command): Command {
  return program
    .command('enroll')
    .description('add a person, or more pictures of one, without retraining')
    .argument('<model>', 'a model made by train, which is changed in place')
    .argument('<label>', 'who the pictures show', normalizeLabel)
    .argument('<pictures...>', 'pictures, or folders of them')
    .addOption(createSearchOption())
    .addOption(createDetectorOption())
    .addOption(createDescriptorOption())
    .addOption(createIgnoredCroppedOption())
    .addHelpText(
      'after',
      formatExamples('enroll people.model ann ann-1.png ann-2.png', 'enroll people.model bo bo/'),
    )
    .action(runEnroll)
}

async function runEnroll(
  modelPath: string,
  label: string,
  paths: string[],
  flags: WorkflowOptions & OutputOptions,
): Promise<void> {
  const { enrollPhotos, updateModel } = await import('../../workflows/index.ts')
  const { summarise } = await import('../../recognition/index.ts')

  if (label === '') throw new UsageError('The label is empty. Say who the pictures show.')
  const skipped: SkippedFile[] = []
  const files = [...new Set(await listPhotoFiles(paths, { onSkipped: (file) => skipped.push(file) }))]
  let photos: Omit<EnrollmentResult, 'model'> | undefined
  const { before, after } = await updateModel(modelPath, async (current) => {
    const { model, ...rest } = await withProgress('Reading', files.length, (onProgress) =>
      enrollPhotos(current, label, files, { ...flags, onProgress }),
    )
    photos = { ...rest, skipped }
    return model
  })
  // The model fixes whether images are cropped, so advice to add --cropped does not apply.
  printPhotoReport({ ...photos!, looksCropped: false })
  printTruncatedList(
    'Check that these have the right label. If not, remove them with forget <model> <label> <pictures...>:',
    photos!.doubtful.map(({ file, resembles }) =>
      resembles === null ? `${file} does not look like ${label}` : `${file} looks like ${resembles}`,
    ),
  )

  printSimilarLabels(photos!.similarLabels.filter((pair) => pair.includes(label)))

  const summary = summarise(after)
  const enrolled = summary.pictures - before.gallery.labels.length
  const isNew = !before.gallery.people.includes(label)
  printResult(flags, { ...summary, label, enrolled, new: isNew, ...photos }, [
    `Enrolled ${formatCount(enrolled, 'picture')} of ${label}, who ${isNew ? 'is new' : 'was already there'}.`,
    ...(photos!.alreadyEnrolled > 0
      ? [`${formatCount(photos!.alreadyEnrolled, 'picture was', 'pictures were')} already enrolled.`]
      : []),
    `${modelPath} now holds ${formatCount(summary.pictures, 'picture')} of ${formatCount(summary.people, 'person', 'people')}.`,
  ])
}

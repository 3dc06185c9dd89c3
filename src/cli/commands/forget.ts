import type { Command } from 'commander'
import { normalizeLabel } from '../../core/index.ts'
import type { WorkflowOptions } from '../../workflows/index.ts'
import { createIgnoredCroppedOption, formatExamples, UsageError } from '../arguments.ts'
import { formatCount, type OutputOptions, printNote, printResult } from '../output.ts'
import {
  createDescriptorOption,
  createDetectorOption,
  createSearchOption,
  listPhotoFiles,
} from '../photos.ts'

export function addForgetCommand(program: Command): Command {
  return program
    .command('forget')
    .description('remove a person, or some of their pictures, without retraining')
    .argument('<model>', 'a model made by train, or an album index, which is changed in place')
    .argument('<label>', 'who to remove', normalizeLabel)
    .argument('[pictures...]', 'remove only these pictures, or folders of them')
    .addOption(createSearchOption())
    .addOption(createDetectorOption())
    .addOption(createDescriptorOption())
    .addOption(createIgnoredCroppedOption())
    .addHelpText('after', formatExamples('forget people.model ann', 'forget people.model ann wrong.jpg'))
    .action(runForget)
}

async function runForget(
  modelPath: string,
  label: string,
  paths: string[],
  flags: WorkflowOptions & OutputOptions,
): Promise<void> {
  const { isAlbumIndexFile } = await import('../../album/index.ts')
  if (isAlbumIndexFile(modelPath)) return forgetInAlbum(modelPath, label, paths, flags)
  const { forgetPhotos, updateModel } = await import('../../workflows/index.ts')
  const { forget, isInTrainingSet, summarise } = await import('../../recognition/index.ts')

  const files = await listPhotoFiles(paths)
  const { before, after } = await updateModel(modelPath, (model) =>
    files.length === 0 ? forget(model, label) : forgetPhotos(model, label, files, flags),
  )
  const summary = summarise(after)
  const removed = before.gallery.labels.length - summary.pictures
  const isPersonRemoved = after.gallery.indexOf(label) < 0
  const wasInTrainingSet = isInTrainingSet(before, label)
  printResult(flags, { ...summary, label, removed, learnedFrom: wasInTrainingSet }, [
    isPersonRemoved
      ? `Forgot ${label}: the name, and ${formatCount(removed, 'picture')}.`
      : `Removed ${formatCount(removed, 'picture')} of ${label}.`,
    `${modelPath} now holds ${formatCount(summary.pictures, 'picture')} of ${formatCount(summary.people, 'person', 'people')}.`,
  ])
  if (wasInTrainingSet && isPersonRemoved) {
    printNote(
      `Face space was learned from pictures of ${label}, and can still show their likeness. Retraining without them removes the rest.`,
    )
  }
}

async function forgetInAlbum(
  indexPath: string,
  label: string,
  paths: string[],
  flags: OutputOptions,
): Promise<void> {
  if (paths.length > 0)
    throw new UsageError('An album index forgets a whole person. To correct single faces, use album --serve.')
  const { openAlbumIndex } = await import('../../album/index.ts')
  await using index = await openAlbumIndex(indexPath, { create: false })
  const removed = await index.forget(label)
  printResult(flags, { label, removed }, [`Forgot ${label}: the name, and ${formatCount(removed, 'face')}.`])
}

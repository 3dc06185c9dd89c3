import type { Command } from 'commander'
import { checkOutputs, formatExamples } from '../arguments.ts'
import {
  formatIllustrationNote,
  formatModelSummary,
  formatThreshold,
  type OutputOptions,
  printNote,
  printResult,
} from '../output.ts'

export function addInspectCommand(program: Command): Command {
  return program
    .command('inspect')
    .description(
      'show what a model holds, and draw its mean face, eigenfaces, Fisherfaces and variance curve',
    )
    .argument('<model>', 'a model made by train')
    .option('-o, --out <folder>', 'write the pictures here')
    .option('--export <file.npz>', 'write the eigenfaces, weights and labels for NumPy')
    .addHelpText(
      'after',
      formatExamples(
        'inspect people.model',
        'inspect people.model --out pictures/',
        'inspect people.model --export people.npz',
      ),
    )
    .action(runInspect)
}

async function runInspect(
  modelPath: string,
  flags: OutputOptions & { out?: string; export?: string },
): Promise<void> {
  const { exportModel, writeIllustrations } = await import('../../workflows/index.ts')
  const { loadModel } = await import('../../platform/node/index.ts')
  const { getFaceSpace, summarise } = await import('../../recognition/index.ts')

  await checkOutputs([{ path: flags.export, kind: 'arrays' }], [modelPath])
  const model = await loadModel(modelPath)
  const isDrawable = model.descriptor === null
  if (flags.out !== undefined && !isDrawable)
    printNote(`A ${model.method} model holds no pictures, so there is nothing to draw.`)
  const files = flags.out === undefined || !isDrawable ? [] : await writeIllustrations(flags.out, model)
  if (flags.export !== undefined) {
    await exportModel(flags.export, model)
    files.push(flags.export)
  }
  const summary = summarise(model)
  const labels = model.gallery.people
  const illustrative = model.illustration !== null
  const variances = isDrawable ? [...getFaceSpace(model).variances] : []
  printResult(flags, { ...summary, labels, added: [...model.added], variances, illustrative, files }, [
    ...formatModelSummary(summary),
    ...formatThreshold(summary),
    `People      ${labels.slice(0, 10).join(', ')}${labels.length > 10 ? ', …' : ''}`,
    ...files.map((file) => `Saved       ${file}`),
    ...(illustrative && files.length > 0 ? [formatIllustrationNote(model.method)] : []),
  ])
}

import type { Command } from 'commander'
import type { VerifyOptions } from '../../workflows/index.ts'
import { formatExamples, parseRate } from '../arguments.ts'
import { type OutputOptions, printNote, printResult, roundSignificant } from '../output.ts'
import { createDescriptorOption, createDetectorOption, formatBox } from '../photos.ts'

export function addVerifyCommand(program: Command): Command {
  return program
    .command('verify')
    .description('say whether two pictures show the same person')
    .argument('<picture>', 'a photo')
    .argument('<other>', 'the photo to compare it with')
    .option('--false-accept <rate>', 'the share of pairs of strangers that may pass (default: 1%)', parseRate)
    .option('--cropped', 'each picture already is one face')
    .addOption(createDescriptorOption())
    .addOption(createDetectorOption())
    .addHelpText(
      'after',
      formatExamples('verify badge.jpg selfie.jpg', 'verify a.jpg b.jpg --false-accept 0.01% --json'),
    )
    .action(runVerify)
}

async function runVerify(first: string, second: string, flags: VerifyOptions & OutputOptions): Promise<void> {
  const { verify } = await import('../../workflows/index.ts')
  const result = await verify(first, second, flags)
  const { same, distance, threshold, compared } = result
  compared.forEach(({ faces, box }, i) => {
    if (faces > 1)
      printNote(`${[first, second][i]} has ${faces} faces. Compared the main one, ${formatBox(box)}.`)
  })
  const verdict = same ? 'The same person' : 'Not the same person'
  printResult(flags, result, [
    `${verdict}: the distance is ${roundSignificant(distance)}, ${same ? 'within' : 'beyond'} the threshold of ${roundSignificant(threshold)}.`,
  ])
}

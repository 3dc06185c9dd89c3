import type { Command } from 'commander'
import { checkUsage, formatExamples } from '../arguments.ts'
import { addAddressOptions, type AddressFlags, readAddressOptions, waitForStopSignal } from '../listening.ts'
import { type OutputOptions, printNote, printResult } from '../output.ts'

interface ControllerFlags extends AddressFlags, OutputOptions {
  readonly server: string
  readonly data: string
  readonly code?: string
  readonly keyFile?: string
}

export function addControllerCommand(program: Command): Command {
  const command = program
    .command('controller')
    .description('serve some doors from a small computer, which keeps working without the server')
    .requiredOption('--server <url>', "the server's https:// address")
    .option('--data <folder>', 'where the snapshot and the events are kept', 'facespace-controller')
    .option('--code <code>', "the one-time code from the server's Controllers page, to pair")
    .option('--key-file <file>', "the controller's key (default: controller.key in that folder)")
  return addAddressOptions(command, 8081)
    .addHelpText(
      'after',
      formatExamples(
        'controller --server https://doors.example.org --code 7K2M-9QXD-4TRB',
        'controller --server https://doors.example.org --host 0.0.0.0 --tls-cert lab.crt --tls-key lab.key',
      ),
    )
    .action(runController)
}

async function runController(flags: ControllerFlags): Promise<void> {
  const { server, data, code, keyFile, publicUrl } = flags
  const address = await readAddressOptions(flags)
  const { parseServerUrl } = await import('../../access-control/index.ts')
  checkUsage(() => parseServerUrl(server))
  const { startController } = await import('../../server/index.ts')
  const stopped = waitForStopSignal()
  const { url, port, close } = await startController({
    ...address,
    server,
    data,
    code,
    keyFile,
    onStatusChange: printNote,
  })
  printResult(flags, { url, port, data }, [
    `Listening on ${url}`,
    `Open ${publicUrl?.replace(/\/$/, '') ?? url}/kiosk/ on the tablets of its doors.`,
  ])
  await stopped
  printNote('Stopping.')
  await close()
}

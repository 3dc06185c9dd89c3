import { createRequire } from 'node:module'
import { Command, CommanderError } from 'commander'
import { InputError } from '../core/index.ts'
import { addOutputAlias, formatExamples, UsageError } from './arguments.ts'
import { addAlbumCommand } from './commands/album.ts'
import { addApiKeyCommands } from './commands/api-key.ts'
import { addAuditCommand } from './commands/audit.ts'
import { addBackupCommand, addRestoreCommand } from './commands/backup.ts'
import { addBlurCommand } from './commands/blur.ts'
import { addControllerCommand } from './commands/controller.ts'
import { addDetectCommand } from './commands/detect.ts'
import { addEnrollCommand } from './commands/enroll.ts'
import { addEvaluateCommand } from './commands/evaluate.ts'
import { addExportExplorerCommand } from './commands/export-explorer.ts'
import { addForgetCommand } from './commands/forget.ts'
import { addIdentifyCommand } from './commands/identify.ts'
import { addInspectCommand } from './commands/inspect.ts'
import { addLdaCommand } from './commands/lda.ts'
import { addModelsCommands } from './commands/models.ts'
import { addMoveCommand } from './commands/move.ts'
import { addPcaCommand } from './commands/pca.ts'
import { addProjectCommand } from './commands/project.ts'
import { addReconstructCommand } from './commands/reconstruct.ts'
import { addResetPasswordCommand } from './commands/reset-password.ts'
import { addResetTotpCommand } from './commands/reset-totp.ts'
import { addServeCommand } from './commands/serve.ts'
import { addTrainCommand } from './commands/train.ts'
import { addVerifyCommand } from './commands/verify.ts'
import { EXIT_CODE, printNote } from './output.ts'

/**
 * Each module declares its command's arguments, and imports the implementation only when the command runs.
 */
const COMMANDS = [
  addTrainCommand,
  addIdentifyCommand,
  addEnrollCommand,
  addForgetCommand,
  addDetectCommand,
  addVerifyCommand,
  addAlbumCommand,
  addBlurCommand,
  addEvaluateCommand,
  addInspectCommand,
  addReconstructCommand,
  addModelsCommands,
  addExportExplorerCommand,
  addPcaCommand,
  addLdaCommand,
  addProjectCommand,
  addServeCommand,
  addControllerCommand,
  addApiKeyCommands,
  addMoveCommand,
  addBackupCommand,
  addRestoreCommand,
  addAuditCommand,
  addResetPasswordCommand,
  addResetTotpCommand,
]

function createProgram(): Command {
  const program = new Command('facespace')
    .description('Face recognition that you can understand and run yourself.')
    .version(createRequire(import.meta.url)('facespace/package.json').version)
    .exitOverride()
    .addHelpText(
      'after',
      formatExamples('train photos/ -o people.model', 'identify people.model party.jpg', 'train --help'),
    )
  for (const command of COMMANDS.flatMap((addCommands) => addCommands(program))) {
    command.option('--json', 'print only JSON on standard output')
    addOutputAlias(command)
    const group = command.parent === program ? '' : `${command.parent!.name()} `
    command.showHelpAfterError(`See: facespace ${group}${command.name()} --help`)
  }
  return program
}

/** Runs the command line in `process.argv`, and sets `process.exitCode` on failure. */
export async function runProgram(): Promise<void> {
  try {
    await createProgram().parseAsync()
  } catch (error) {
    if (error instanceof CommanderError) {
      if (error.exitCode !== 0) process.exitCode = EXIT_CODE.invalidUsage
    } else if (error instanceof InputError) {
      printNote(`error: ${error.message}`)
      process.exitCode = error instanceof UsageError ? EXIT_CODE.invalidUsage : EXIT_CODE.invalidInput
    } else {
      throw error
    }
  }
}

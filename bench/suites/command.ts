/** Whole commands, from process start to exit, with the files in the page cache. */
import { cliPath } from '../built.ts'
import { getDatasetPath } from '../data.ts'
import { getScratchPath, type Measurement, measureSync, runProgram, type Suite } from '../harness.ts'
import { options } from '../options.ts'
import { getPeerScriptPath, requirePeer } from '../peers.ts'

export const commandSuite: Suite = {
  'train on ORL with the defaults': async () => {
    const orlPath = getDatasetPath('orl')
    return {
      'facespace train': () => ({
        ...measureSync(() =>
          runProgram(
            process.execPath,
            cliPath,
            'train',
            orlPath,
            '-o',
            getScratchPath('orl.model'),
            '--cropped',
          ),
        ),
        note: 'the gradient method: reads, learns, sets the thresholds and writes the model',
      }),
    }
  },
  'train eigenfaces on ORL, 50 components': async () => {
    const orlPath = getDatasetPath('orl')
    const flags = ['--cropped', '--method', 'eigenfaces', '--components', '50']
    const measureTraining = (...extraFlags: string[]): Measurement => ({
      ...measureSync(() =>
        runProgram(
          process.execPath,
          cliPath,
          'train',
          orlPath,
          '-o',
          getScratchPath('orl.model'),
          ...flags,
          ...extraFlags,
        ),
      ),
      note: 'also writes the model',
    })
    return {
      'facespace train, no thresholds': () => measureTraining('--false-accept', '1'),
      'facespace train, with thresholds': () => measureTraining(),
      'Python, Pillow and scikit-learn': () => {
        requirePeer('Pillow')
        requirePeer('scikit-learn')
        return measureSync(() => runProgram(options.python, getPeerScriptPath('train_script'), orlPath, '50'))
      },
    }
  },
}

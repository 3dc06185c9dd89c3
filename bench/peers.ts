/** Detects the Python peers and runs tasks in them. */
import { writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import type { Dense } from '../src/linalg/matrix.ts'
import { getScratchPath, MissingDependencyError, runProgram, timing } from './harness.ts'
import { options } from './options.ts'

/** Python code that prints a peer's version, and fails if the peer is unusable. */
const VERSION_PROBES = {
  NumPy: 'import numpy; print(numpy.__version__)',
  'scikit-learn': 'import sklearn; print(sklearn.__version__)',
  OpenCV: 'import cv2; cv2.face.EigenFaceRecognizer_create; print(cv2.__version__)',
  Pillow: 'import PIL; print(PIL.__version__)',
}

export type PythonPeer = keyof typeof VERSION_PROBES

/** The versions of the peers used in this run. */
export const peerVersions = new Map<string, string>()

export function requirePeer(peer: PythonPeer): void {
  if (peerVersions.has(peer)) return
  try {
    peerVersions.set(peer, runProgram(options.python, '-c', VERSION_PROBES[peer]).trim())
  } catch {
    throw new MissingDependencyError(
      `${peer}: run \`pip install scikit-learn opencv-contrib-python-headless pillow\`, ` +
        'and set FACESPACE_PYTHON if that Python is not `python3`.',
    )
  }
}

/** Skips the rest of the calling case under `--quick`, because one run takes many seconds. */
export function skipIfQuick(description: string): void {
  if (options.quick) throw new MissingDependencyError(`${description}: left out by \`--quick\`.`)
}

export function getPeerScriptPath(name: string): string {
  return fileURLToPath(new URL(`peers/${name}.py`, import.meta.url))
}

/**
 * Calls `task`, a `module.function` of `peers/`, in a new Python process, and returns its result. The
 * function receives `matrix` as a NumPy array of the same type, then `args`.
 */
export function runPythonTask<Result>(
  peer: PythonPeer,
  task: string,
  matrix: Dense,
  ...args: unknown[]
): Result {
  requirePeer(peer)
  const { data, rows, cols } = matrix
  const file = getScratchPath('matrix.bin')
  writeFileSync(file, data)
  const dtype = data.constructor.name.replace(/(Clamped)?Array$/, '').toLowerCase()
  const job = JSON.stringify({ task, file, dtype, rows, cols, args, timing })
  return JSON.parse(runProgram(options.python, getPeerScriptPath('harness'), job))
}

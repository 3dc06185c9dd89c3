/** face-api on TensorFlow.js's WebAssembly back end. Each task runs in a fresh process. */
import { writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { getScratchPath, runProgram, timing } from '../harness.ts'
import { peerVersions } from '../peers.ts'
import type { Tasks } from './face-api-tasks.ts'

const script = fileURLToPath(new URL('face-api-tasks.ts', import.meta.url))

/** Runs one of the tasks in `face-api-tasks.ts`, as in `runFaceApiTask('detect', files)`. */
export function runFaceApiTask<Name extends keyof Tasks>(
  task: Name,
  ...args: Parameters<Tasks[Name]>
): Awaited<ReturnType<Tasks[Name]>> {
  const job = getScratchPath('face-api.json')
  writeFileSync(job, JSON.stringify({ task, args, timing }))
  const { version, result } = JSON.parse(runProgram(process.execPath, script, job))
  peerVersions.set('face-api', version)
  return result
}

import { runTrials } from './trials.ts'

const { module, name, files, seed, limits } = JSON.parse(process.argv[2])
// Most files are rejected, and capturing their stack traces would dominate the run time.
Error.stackTraceLimit = 0
console.log(JSON.stringify(await runTrials((await import(module))[name], files, seed, limits)))

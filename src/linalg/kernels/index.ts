// Kernels take addresses in the shared memory and allocate nothing. A `stride` is in bytes; sizes count
// entries. Task functions are exported too, which stops the optimizer from inlining them into one slow
// dispatcher.
export * from './bidiagonal'
export * from './byte-rows'
export * from './divide'
export * from './pack'
export * from './product'
export * from './reflectors'
export * from './rows'
export * from './search'
export * from './secular'
export * from './sparse'
export * from './strips'
export * from './symmetric'
export { allowSleep, finishJob, reportTrap, runWorker, stopWorkers } from './threads'
export * from './vector'

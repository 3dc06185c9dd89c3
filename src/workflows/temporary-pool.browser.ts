import type * as TemporaryPool from './temporary-pool.ts'

/** A browser has no processes. Its inference runtime spreads each photo over threads instead. */
export const createTemporaryPool: typeof TemporaryPool.createTemporaryPool = () => undefined

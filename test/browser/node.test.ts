import { copyFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { beforeAll, describe, expect, it } from 'vitest'
import { createUserProject, readSubspaceFiles } from '../support/user-project.ts'

const { directory, runNode } = createUserProject()
const runModule = (source: string, ...flags: string[]) =>
  JSON.parse(runNode(...flags, '--input-type=module', '-e', source))

describe('the built facespace/subspace', () => {
  it('is two files that import nothing else', () => {
    const files = readSubspaceFiles()
    expect(Object.keys(files).toSorted()).toEqual([expect.stringMatching(/^chunk-/), 'subspace.js'])
  })

  it('is under 50 kB gzipped', () => {
    const sizes = Object.values(readSubspaceFiles()).map((text) => gzipSync(text).length)
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(50_000)
  })

  it('exports the same function and class objects as facespace', () => {
    const differing = runModule(`
      import * as all from 'facespace'
      import * as subspace from 'facespace/subspace'
      console.log(JSON.stringify(Object.keys(subspace).filter((name) => subspace[name] !== all[name])))`)
    expect(differing).toEqual([])
  })
})

describe('a Node program', () => {
  const largeFit =
    "import { checkWorkersRunTasks } from './jobs.mjs'; console.log(await checkWorkersRunTasks(200))"
  beforeAll(() => {
    copyFileSync(new URL('jobs.js', import.meta.url), join(directory, 'jobs.mjs'))
    writeFileSync(join(directory, 'large.mjs'), largeFit)
  })

  it('starts no worker for a small fit, and does for a large one', () => {
    const counts = runModule(`
      import { setImmediate } from 'node:timers/promises'
      import { pca, setThreads } from 'facespace/subspace'
      let workers = 0
      process.on('worker', () => workers++)
      setThreads(3)
      async function countWorkersAfter(rows, cols) {
        const data = Float64Array.from({ length: rows * cols }, (_, i) => Math.sin(i * i))
        pca({ data, rows, cols })
        await setImmediate()
        return workers
      }
      console.log([await countWorkersAfter(150, 4), await countWorkersAfter(2000, 500)])`)
    expect(counts).toEqual([0, 2])
  })

  it.each([
    ['from a file', ['large.mjs']],
    ['under --input-type=module', ['--input-type=module', '-e', largeFit]],
    ['inside a worker thread', ['-e', "new (require('node:worker_threads').Worker)('./large.mjs')"]],
  ])('exits after a multithreaded job, %s', (_, args) => {
    expect(runNode(...args)).toBe('true\n')
  })

  it('uses no more memory after 1,100 calls than after 100', () => {
    const source = `
      import { lda, pca, svd } from 'facespace/subspace'
      let memory
      const { Memory } = WebAssembly
      WebAssembly.Memory = new Proxy(Memory, { construct: (_, [limits]) => (memory = new Memory(limits)) })
      const x = { data: Float64Array.from({ length: 3000 }, (_, i) => Math.sin(i * i)), rows: 100, cols: 30 }
      const labels = Array.from({ length: 100 }, (_, i) => i % 3)
      function measureMemoryAfter(calls) {
        for (let i = 0; i < calls; i++) {
          pca(x).residuals(x)
          lda(x, labels).predict(x)
          svd(x)
        }
        gc()
        gc()
        const { heapUsed, arrayBuffers } = process.memoryUsage()
        return { kernels: memory.buffer.byteLength, objects: heapUsed + arrayBuffers }
      }
      console.log(JSON.stringify([measureMemoryAfter(100), measureMemoryAfter(1000)]))`
    const [early, late] = runModule(source, '--expose-gc')
    expect(late.kernels).toBe(early.kernels)
    expect(late.objects - early.objects).toBeLessThan(1e6)
  })
})

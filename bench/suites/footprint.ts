/** The subspace library's peak memory, scaling with the row count, startup time and bundle size. */
import { writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import { buildSync } from 'esbuild'
import { subspaceUrl } from '../built.ts'
import { loadFaces } from '../data.ts'
import { createDecayingMatrix } from '../generated.ts'
import { getScratchPath, type Measurement, measureSync, runProgram, type Suite } from '../harness.ts'
import { options } from '../options.ts'
import { getPeerScriptPath, requirePeer } from '../peers.ts'
import { measurePcaFit } from '../variances.ts'

const IMPORT_PCA = `import { pca } from ${JSON.stringify(subspaceUrl.href)}`

/** Writes `source` to a file, and returns the command that runs it in a new Node process. */
function writeProgram(source: string): [string, string] {
  const path = getScratchPath('program.mjs')
  writeFileSync(path, source)
  return [process.execPath, path]
}

/** A process inherits its parent's peak RSS across exec, so the command is started through a small shell. */
function measurePeakMemory(...command: string[]): Measurement {
  const bytes = Number(runProgram('sh', '-c', '"$@"; exit $?', 'sh', ...command))
  return { bytes, note: 'the whole process, which reads the pixels as bytes' }
}

function measureStartup(source: string): Measurement {
  const command = writeProgram(source)
  return measureSync(() => runProgram(...command))
}

function measureGzippedSize(minify: boolean): Measurement {
  const entryPoints = [fileURLToPath(subspaceUrl)]
  const { outputFiles } = buildSync({ entryPoints, bundle: true, format: 'esm', minify, write: false })
  return { bytes: gzipSync(outputFiles[0].contents).length, note: 'WebAssembly included' }
}

export const footprintSuite: Suite = {
  'peak memory, Extended Yale B, 150 components': async () => {
    const { data, rows, cols } = (await loadFaces('yaleb')).matrix
    const file = getScratchPath('pixels.bin')
    writeFileSync(file, data)
    const source = `${IMPORT_PCA}
      import { readFileSync } from 'node:fs'
      pca({ data: readFileSync(process.argv[2]), rows: ${rows}, cols: ${cols} }, { components: 150 })
      console.log(1024 * process.resourceUsage().maxRSS)`
    return {
      facespace: () => measurePeakMemory(...writeProgram(source), file),
      'scikit-learn, default': () => {
        requirePeer('scikit-learn')
        return measurePeakMemory(options.python, getPeerScriptPath('peak_memory'), file, String(rows), '150')
      },
    }
  },
  'ten times the rows, 100 columns of doubles, 10 components': async () => ({
    'facespace, 100000 rows': () => measurePcaFit(createDecayingMatrix(100_000, 100), 10),
    'facespace, 1000000 rows': () => measurePcaFit(createDecayingMatrix(1_000_000, 100), 10),
  }),
  'start Node, import and fit a 150×4 table': async () => {
    const table = Array.from({ length: 150 }, (_, i) => [1, 2, 3, 4].map((j) => Math.sin(i * j)))
    return {
      facespace: () => measureStartup(`${IMPORT_PCA}\npca(${JSON.stringify(table)})`),
      'Node, an empty program': () => measureStartup(''),
    }
  },
  'gzipped size of facespace/subspace': async () => ({
    'facespace, bundled': () => measureGzippedSize(false),
    'facespace, bundled and minified': () => measureGzippedSize(true),
  }),
}

/**
 * Copies ONNX Runtime into the package. As a dependency, `onnxruntime-node` would run an install script that downloads
 * CUDA libraries on Linux x64, and a package cannot disable that script for its users.
 */
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'

const NATIVE_PACKAGE = 'node_modules/onnxruntime-node'
const WASM_PACKAGE = 'node_modules/onnxruntime-web'
const WASM_SCRIPTS = [
  'ort.node.min.mjs',
  'ort-wasm-simd-threaded.mjs',
  'ort.wasm.bundle.min.mjs',
  'ort.jspi.bundle.min.mjs',
]
/** The CPU build, and the smallest that has WebGPU. Compression saves three quarters of their size. */
const WASM_BINARIES = ['ort-wasm-simd-threaded.wasm', 'ort-wasm-simd-threaded.jspi.wasm']
/** Sources, GPU libraries (loaded only on request) and a second copy of the macOS library. */
const UNUSED_FILE = /\.(map|ts)$|DirectML|dxcompiler|dxil|providers_|libonnxruntime\.\d+\.\d+\.\d+\.dylib/

export function copyOnnxRuntime(outputDirectory: string): void {
  rmSync(outputDirectory, { recursive: true, force: true })
  for (const directory of ['bin', 'dist']) {
    cpSync(`${NATIVE_PACKAGE}/${directory}`, `${outputDirectory}/${directory}`, {
      recursive: true,
      filter: (path) => !UNUSED_FILE.test(path),
    })
  }
  for (const file of WASM_SCRIPTS) cpSync(`${WASM_PACKAGE}/dist/${file}`, `${outputDirectory}/wasm/${file}`)
  for (const file of WASM_BINARIES)
    writeFileSync(
      `${outputDirectory}/wasm/${file}.gz`,
      gzipSync(readFileSync(`${WASM_PACKAGE}/dist/${file}`)),
    )
  writeFileSync(`${outputDirectory}/package.json`, JSON.stringify({ type: 'commonjs' }))
}

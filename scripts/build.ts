/** Compiles the kernels, writes `assets`, and bundles `dist`. Each step is skipped while its inputs are unchanged. */
import { globSync, mkdirSync } from 'node:fs'
import { buildIfChanged } from './build-cache.ts'
import { compileKernels } from './compile-kernels.ts'
import { copyOnnxRuntime } from './copy-onnx-runtime.ts'
import { copyUsearch } from './copy-usearch.ts'

for (const directory of globSync('src/*/kernels')) {
  await buildIfChanged(
    `${directory}.generated.ts`,
    [`${directory}/*`, 'scripts/compile-kernels.ts', 'node_modules/assemblyscript/package.json'],
    (output) => compileKernels(directory, output),
  )
}
mkdirSync('assets', { recursive: true })
await buildIfChanged(
  'assets/networks',
  ['scripts/networks/*', 'src/face/conversion/*', 'node_modules/{@mediapipe,@vladmandic}/*/package.json'],
  async (output) => (await import('./networks/convert.ts')).convertNetworks(output),
)
await buildIfChanged(
  'assets/onnxruntime',
  ['scripts/copy-onnx-runtime.ts', 'node_modules/onnxruntime-*/package.json'],
  copyOnnxRuntime,
)
await buildIfChanged(
  'assets/usearch',
  ['scripts/copy-usearch.ts', 'node_modules/usearch/package.json'],
  copyUsearch,
)
await buildIfChanged(
  'dist',
  ['{src,web}/**/*.*', 'scripts/*.ts', 'package*.json', 'tsconfig*.json'],
  async (output) => (await import('./build-package.ts')).buildPackage(output),
)

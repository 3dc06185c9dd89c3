import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { exportExplorer, exportNetworks } from '../../src/workflows/index.ts'
import { createTempDirectory } from '../support/files.ts'

it('exports every available network, and a later export removes only its own unused files', async () => {
  const directory = createTempDirectory({})
  expect((await exportNetworks(directory)).networks).toEqual(['blazeface', 'dlib'])
  expect(WebAssembly.validate(readFileSync(join(directory, 'onnxruntime-webgpu.wasm')))).toBe(true)
  writeFileSync(join(directory, 'mine.onnx'), 'kept')
  await exportNetworks(directory, { networks: ['blazeface'] })
  const names = ['blazeface-short.onnx', 'mine.onnx', 'descriptor.onnx', 'libheif.js']
  expect(names.map((name) => existsSync(join(directory, name)))).toEqual([true, true, false, false])
})

it("refuses a missing network, and a directory in which it would replace the user's file", async () => {
  const directory = createTempDirectory({ 'index.html': 'mine', 'networks.txt': 'mine' })
  await expect(exportNetworks(directory, { networks: ['mbf'] })).rejects.toThrow('models install mbf')
  await expect(exportNetworks(directory, { networks: ['other'] })).rejects.toThrow('no network named "other"')
  await expect(exportNetworks(directory)).rejects.toThrow(/networks.txt" exists/)
  await expect(exportExplorer(directory)).rejects.toThrow(/index.html" exists/)
  await expect(exportNetworks(join(directory, 'index.html'))).rejects.toThrow('not a directory')
  expect(readFileSync(join(directory, 'index.html'), 'utf8')).toBe('mine')
})

import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { writeAtomic } from '../../src/platform/node/atomic-write.ts'
import { readBytes } from '../../src/platform/node/files.ts'
import { createTempDirectory } from '../support/files.ts'

it('names the path and the reason when it cannot read', async () => {
  const root = createTempDirectory({ large: Buffer.alloc(2 ** 21) })
  await expect(readBytes(join(root, 'gone'))).rejects.toThrow(/gone" \(no such file\)/)
  await expect(readBytes(root)).rejects.toThrow(/it is a folder/)
  await expect(readBytes(join(root, 'large'), 2 ** 20)).rejects.toThrow(/2 MiB, and the limit is 1 MiB/)
})

it('replaces a file through a symbolic link, preserving its mode', async () => {
  const root = createTempDirectory({ model: 'old' })
  chmodSync(join(root, 'model'), 0o600)
  symlinkSync('model', join(root, 'link'))
  await writeAtomic(join(root, 'link'), 'new')
  expect(readFileSync(join(root, 'model'), 'utf8')).toBe('new')
  expect(statSync(join(root, 'model')).mode & 0o777).toBe(0o600)
  expect(lstatSync(join(root, 'link')).isSymbolicLink()).toBe(true)
})

it('keeps the old file, and no temporary file, when a write fails', async () => {
  const root = createTempDirectory({ model: 'old' })
  await expect(writeAtomic(join(root, 'model'), ['half', null])).rejects.toThrow(/Cannot write ".*model"/)
  expect(readFileSync(join(root, 'model'), 'utf8')).toBe('old')
  expect(readdirSync(root)).toEqual(['model'])
})

import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'

const { packages } = JSON.parse(readFileSync(new URL('../../package-lock.json', import.meta.url), 'utf8'))
const paths = Object.keys(packages)

it('names no registry, so that everyone installs from their own', () => {
  expect(paths.filter((path) => packages[path].resolved)).toEqual([])
})

it('installs for users only permissive licences, and the LGPL libraries that the notices name', () => {
  const permissive = /^(MIT(-0)?|ISC|0BSD|BSD-[23]-Clause|Apache[- ]2\.0|BlueOak-1\.0\.0)$/
  // base-64 is MIT, but declares it in a field that npm no longer reads.
  const exceptions = /\/(@img\/sharp-[\w-]+|libheif-js|base-64)$/
  const isPermissive = (license = '') =>
    license
      .replace(/^\((.*)\)$/, '$1')
      .split(' AND ')
      .every((name) => permissive.test(name))
  const others = paths.filter((path) => !packages[path].dev && !isPermissive(packages[path].license))
  expect(others.filter((path) => !exceptions.test(path))).toEqual([])
})

/** The built package, as users run it. Types come from the source, so that type checking needs no build. */
import { fileURLToPath } from 'node:url'

const getDistUrl = (name: string): URL => new URL(`../dist/${name}.js`, import.meta.url)

export const facespace: typeof import('../src/index.ts') = await import(getDistUrl('index').href)
export const cliPath = fileURLToPath(getDistUrl('cli'))
export const subspaceUrl = getDistUrl('subspace')

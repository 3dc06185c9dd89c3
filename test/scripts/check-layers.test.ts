import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { describe, expect, it } from 'vitest'

function runLayerCheck(files) {
  using root = mkdtempDisposableSync(join(tmpdir(), 'facespace-layers-'))
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root.path, name)), { recursive: true })
    writeFileSync(join(root.path, name), text)
  }
  return spawnSync(process.execPath, ['scripts/check-layers.ts', root.path], { encoding: 'utf8' })
}

describe('the layer check', () => {
  it('accepts imports of earlier layers through their index, and ignores comments and strings', () => {
    const { status, stdout } = runLayerCheck({
      'src/linalg/a.ts': `// import 'node:fs'\nexport const text = "import('sharp')"`,
      'src/subspace/a.ts': `export { text } from '../linalg/index.ts'\nimport './b.ts'`,
      'src/workflows/a.ts': `import 'node:fs'\nimport 'sharp'\nimport '../platform/node/index.ts'`,
      'src/index.ts': `export * from './workflows/index.ts'`,
      'src/cli/a.ts': `import '../index.ts'\nimport '../server/index.ts'`,
      'web/a.tsx': `import type { Person } from '../src/access-control/index.ts'\nimport '../src/face/index.ts'`,
    })
    expect(stdout).toContain('All 6 source files')
    expect(status).toBe(0)
  })

  it('fails, naming the file and the reason, for every kind of violation', () => {
    const violations = [
      ['src/linalg/unused.ts', `import { pca } from '../subspace/index.ts'`, 'layer below'],
      ['src/image/type.ts', `import type { Model } from '../recognition/index.ts'`, 'layer below'],
      ['src/image/re-export.ts', `export type { Model } from '../recognition/index.ts'`, 'layer below'],
      ['src/workflows/deep/lazy.ts', `export const load = () => import('../../cli/main.ts')`, 'layer below'],
      ['src/workflows/entry-point.ts', `import '../index.ts'`, 'layer below'],
      ['src/workflows/escape.ts', `import '../../test/support/shared.ts'`, 'no layer'],
      ['src/recognition/deep.ts', `import '../linalg/matrix.ts'`, 'instead of src/linalg/index.ts'],
      ['src/recognition/node.ts', `import 'node:fs'`, 'browser'],
      ['src/evaluation/bare.ts', `import 'fs'`, 'browser'],
      ['web/page.ts', `import 'node:path'`, 'browser'],
      ['web/deep.tsx', `import type { Model } from '../src/recognition/model.ts'`, 'instead of'],
      ['web/server.ts', `import { startServer } from '../src/server/index.ts'`, 'only its types'],
      ['src/subspace/package.ts', `import 'ml-matrix'`, 'no dependency'],
      ['src/utils/stray.ts', ``, 'no layer'],
      ['src/workflows/reached.ts', `export { open as detect } from 'node:fs'`, 'src/browser.ts reaches it'],
    ]
    const { status, stderr } = runLayerCheck({
      ...Object.fromEntries(violations),
      'src/workflows/index.ts': `export { detect } from './reached.ts'`,
      'src/browser.ts': `export { detect } from './workflows/index.ts'`,
    })
    for (const [file, , reason] of violations) expect(stderr).toMatch(new RegExp(`^${file} .*${reason}`, 'm'))
    expect(status).toBe(1)
  })
})

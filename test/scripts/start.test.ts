import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, it, onTestFinished } from 'vitest'

it.skipIf(process.platform === 'win32')('npm start stops serving when only npm is told to stop', async () => {
  const data = mkdtempSync(join(tmpdir(), 'facespace-start-'))
  onTestFinished(() => rmSync(data, { recursive: true }))
  // --ignore-scripts keeps npm from rebuilding `dist` while other tests use it.
  const args = ['start', '--silent', '--ignore-scripts', '--', '--port', '0', '--data', data]
  const npm = spawn('npm', args, { stdio: ['ignore', 'pipe', 'inherit'] })
  const [line] = await once(createInterface(npm.stdout), 'line')
  const health = new URL('health', line.replace('Explorer: ', ''))
  expect((await fetch(health)).status).toBe(200)
  npm.kill()
  // The pipe closes when the last process that holds it has ended.
  await once(npm, 'close')
  await expect(fetch(health)).rejects.toThrow('fetch failed')
})

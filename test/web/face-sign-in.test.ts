import { execFile, spawn } from 'node:child_process'
import { cpSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { createInterface } from 'node:readline'
import { promisify } from 'node:util'
import { beforeAll, describe, expect, it } from 'vitest'
import { installNetworks } from '../../src/index.ts'
import { noChromium } from '../support/browser.ts'
import { noClips } from '../support/clips.ts'
import { useModelsDirectory, WEIGHT_MIRROR } from '../support/networks.ts'
import { checkAccessibility, clickButton, openTestPage, waitForText } from '../support/pages.ts'
import { getSharedDataPath } from '../support/shared.ts'
import { createUserProject, repositoryRoot } from '../support/user-project.ts'

function readFrames(kind, person, start = 0) {
  const directory = getSharedDataPath('nuaa', kind, person)
  return readdirSync(directory)
    .slice(start, start + 3)
    .map((name) => readFileSync(join(directory, name), 'base64'))
}

describe.skipIf(noChromium || noClips)('examples/face-sign-in', () => {
  const { directory } = createUserProject()
  let url

  beforeAll(async () => {
    const models = useModelsDirectory()
    await installNetworks([], { from: WEIGHT_MIRROR })
    const filter = (path) => !/face-sign-in.(node_modules|dist|public)/.test(path)
    cpSync(join(repositoryRoot, 'examples/face-sign-in'), directory, { recursive: true, filter })
    for (const name of ['fastify', '@fastify'])
      symlinkSync(join(repositoryRoot, 'node_modules', name), join(directory, 'node_modules', name))
    const { scripts } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'))
    const PATH = [join(repositoryRoot, 'node_modules/.bin'), process.env.PATH].join(delimiter)
    const options = { cwd: directory, env: { ...process.env, PATH, PORT: '0', NODE_ENV: 'production' } }
    await promisify(execFile)(
      'sh',
      ['-c', scripts.build.replace('facespace', 'node node_modules/facespace/dist/cli.js')],
      options,
    )
    const server = spawn(process.execPath, ['server.ts'], {
      ...options,
      stdio: ['ignore', 'pipe', 'inherit'],
    })
    url = (await createInterface(server.stdout)[Symbol.asyncIterator]().next()).value
    return () => {
      server.kill()
      models[Symbol.dispose]()
    }
  })

  async function postAttempt(action, body) {
    const headers = { 'content-type': 'application/json' }
    const response = await fetch(`${url}/api/${action}`, {
      method: 'POST',
      headers,
      body: JSON.stringify(body),
    })
    expect(response.headers.has('set-cookie')).toBe(response.ok)
    return response.ok ? 'accepted' : (await response.json()).message
  }

  it('does not start without the liveness network', async () => {
    const env = { ...process.env, PORT: '0', FACESPACE_MODELS_DIR: join(directory, 'no-models') }
    const server = promisify(execFile)(process.execPath, ['server.ts'], {
      cwd: directory,
      env,
      timeout: 30_000,
    })
    await expect(server).rejects.toThrow('minifasnet is not installed')
  })

  it('signs up and signs in at the camera', async () => {
    const { page } = await openTestPage(url, { permissions: ['camera'] })
    await page.goto('/')
    await page.getByLabel('Name').fill('<b>Ann')
    for (const action of ['Sign up', 'Sign in']) {
      await page.context().clearCookies()
      expect((await page.request.get('/api/me')).status()).toBe(401)
      const [response] = await Promise.all([page.waitForResponse('**/api/sign-*'), clickButton(page, action)])
      expect(await response.json()).toEqual({ name: '<b>Ann' })
      await waitForText(page, 'Signed in as <b>Ann.')
      expect(await page.locator(':focus').textContent()).toBe(action)
      expect(await (await page.request.get('/api/me')).json()).toEqual({ name: '<b>Ann' })
    }
    await checkAccessibility(page, 'face-sign-in')
  })

  it("refuses another face, a print and repeated frames, whatever the page's verdict, and then locks", async () => {
    const [owner, impostor] = [readFrames('bona-fide', '0001', 3), readFrames('bona-fide', '0002')]
    const signIn = (frames) => postAttempt('sign-in', { name: 'bo', frames, live: true, same: true })
    expect(await postAttempt('sign-up', { name: 'bo', frames: readFrames('bona-fide', '0001') })).toBe(
      'accepted',
    )
    expect(await postAttempt('sign-up', { name: 'bo', frames: impostor })).toMatch('taken')
    expect(await signIn(owner)).toBe('accepted')
    expect(await signIn(impostor)).toMatch('do not match')
    expect(await signIn([owner[0], ...impostor])).toMatch('do not match')
    expect(await signIn(readFrames('print', '0001'))).toMatch('No live face')
    expect(await signIn([owner[0], owner[0], owner[0]])).toMatch('No live face')
    expect(await signIn(['a', 'b', 'c'])).toMatch('Cannot read')
    expect(await signIn(owner)).toMatch('Too many attempts')
  })
})

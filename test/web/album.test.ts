import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { describe, expect, it, onTestFinished } from 'vitest'
import { serveAlbum } from '../../src/server/lazy-start.ts'
import { CLI_PATH } from '../cli/run-cli.ts'
import {
  createTestAlbum,
  describeGroups,
  findFace,
  getNamedPortraitPath,
  nameFace,
  readPortrait,
} from '../support/album.ts'
import { noChromium } from '../support/browser.ts'
import {
  checkAccessibility,
  clickButton,
  openTestPage,
  PHONE,
  submitDialog,
  waitForText,
} from '../support/pages.ts'
import { composeSideBySide } from '../support/portraits.ts'
import { noSharedData } from '../support/shared.ts'

async function startAlbumCommand(directory, indexPath) {
  const child = spawn(process.execPath, [
    CLI_PATH,
    'album',
    directory,
    '--index',
    indexPath,
    '--serve',
    '--json',
  ])
  onTestFinished(() => void child.kill('SIGKILL'))
  const [line] = await once(createInterface(child.stdout), 'line')
  const { url, processed } = JSON.parse(line)
  const { page } = await openTestPage(new URL(url).origin)
  await page.goto(url)
  return { page, processed, kill: () => child.kill('SIGKILL') && once(child, 'close') }
}

const openSection = (page, name) =>
  page.getByRole('navigation').getByRole('link', { name, exact: true }).click()

describe.skipIf(noSharedData || noChromium)('the album page', () => {
  it('keeps every decision through kill -9, a restart and new photos', async () => {
    const pair = await composeSideBySide(
      [getNamedPortraitPath('ann2'), 400],
      [getNamedPortraitPath('di2'), 400],
    )
    const { directory, index, indexPath, getPath } = await createTestAlbum(
      ['ann1', 'bo1', 'bo2', 'cy1', 'cy2', 'di1'],
      { 'pair.jpg': pair },
    )
    const { page, kill } = await startAlbumCommand(directory, indexPath)
    const [ann, bo, cy, di] = await Array.fromAsync(
      ['ann1', 'bo1', 'cy1', 'di1'],
      async (name) => (await findFace(index, name)).personId,
    )
    await page.getByLabel(`Select Group ${ann}`).check()
    await submitDialog(page, 'Name', 'Save', { Name: '<b>Ann</b>' })
    await page.getByLabel('Select <b>Ann</b>').check()
    await page.getByLabel(`Select Group ${di}`).check()
    await checkAccessibility(page, 'album-people')
    await clickButton(page, 'Photos together')
    await expect.poll(() => page.locator('.photos li').allTextContents()).toEqual(['pair.jpg'])
    await clickButton(page, 'pair.jpg')
    await expect.poll(() => page.locator('.viewer').evaluate((image) => image.naturalWidth)).toBe(800)
    await checkAccessibility(page, 'album-viewer')

    await page.goto(`/album/#/person/${bo}`)
    await page.getByLabel('Select the face in bo2.jpg').check()
    await checkAccessibility(page, 'album-person')
    await clickButton(page, 'Split off')
    await waitForText(page, 'Split 1 face')
    await page.goto(`/album/#/person/${cy}`)
    await page.getByLabel('Select the face in cy2.jpg').check()
    await clickButton(page, 'Not this person')
    await waitForText(page, 'Rejected 1 face')
    await openSection(page, 'Unnamed')
    await page.getByLabel(`Select Group ${bo}`).check()
    await page.getByLabel(`Select Group ${di}`).check()
    await clickButton(page, 'Merge')
    await waitForText(page, 'Merged 1 group')
    await kill()

    writeFileSync(getPath('ann2.jpg'), readPortrait('ann2'))
    const restarted = await startAlbumCommand(directory, indexPath)
    expect(restarted.processed).toBe(1)
    expect(await describeGroups(index)).toEqual([
      '-: cy2',
      '<b>Ann</b>: ann1 ann2 pair',
      '?: bo1 di1 pair',
      '?: bo2',
      '?: cy1',
    ])
    await clickButton(restarted.page, 'Undo')
    await waitForText(restarted.page, 'Rejected 1 face')
    expect(await describeGroups(index)).toContain('?: di1 pair')
  })

  it('works with the keyboard alone, and asks about likely matches', async () => {
    const { index, scan } = await createTestAlbum(['ann1', 'ann2', 'bo1', 'bo2'])
    await scan()
    await nameFace(index, 'ann1', 'Ann')
    const server = await serveAlbum(index)
    onTestFinished(server.close)
    const { page, expectedErrors } = await openTestPage(new URL(server.url).origin)
    await page.goto(server.url)
    await page.getByLabel('Select Ann').waitFor()
    await page.getByLabel('Find a name').focus()
    for (const key of ['Tab', 'Home', 'n']) await page.keyboard.press(key)
    await page.keyboard.type('Bo\n')
    await page.getByRole('dialog').waitFor({ state: 'detached' })
    await page.keyboard.press('h')
    await waitForText(page, 'Hid 1 group')
    expect(await describeGroups(index)).toEqual(['?: ann2', 'Ann: ann1'])
    await page.keyboard.press('Control+z')
    await page.getByLabel('Select Bo').waitFor()

    await openSection(page, 'Review')
    await waitForText(page, 'Is this Ann?')
    await checkAccessibility(page, 'album-review')
    await page.keyboard.press('n')
    await waitForText(page, 'There is nothing to review.')
    await page.keyboard.press('z')
    await waitForText(page, 'Is this Ann?')
    await page.keyboard.press('y')
    await waitForText(page, 'There is nothing to review.')
    expect(await describeGroups(index)).toEqual(['Ann: ann1 ann2', 'Bo: bo1 bo2'])

    await page.setViewportSize(PHONE)
    await openSection(page, 'People')
    await page.getByRole('link', { name: /^Bo/ }).click()
    await waitForText(page, 'bo1.jpg')
    await checkAccessibility(page, 'album-phone')
    expectedErrors.push('404')
    await submitDialog(page, 'Forget', 'Forget')
    expect(await describeGroups(index)).toEqual(['Ann: ann1 ann2'])
  })
})

it('answers only the browser that used the link first', async () => {
  const { index } = await createTestAlbum([])
  const server = await serveAlbum(index)
  onTestFinished(server.close)
  const { origin, hash } = new URL(server.url)
  const send = (path, headers = {}, body?) =>
    fetch(`${origin}/api/album/${path}`, {
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
      headers: { 'content-type': 'application/json', ...headers },
    })
  const token = hash.replace('#token=', '')
  expect((await send('session', {}, { token: 'wrong' })).status).toBe(401)
  const { session } = await (await send('session', {}, { token })).json()
  expect((await send('session', {}, { token })).status).toBe(401)
  for (const path of [
    'summary',
    'people',
    'suggestions',
    'faces/1/thumbnail',
    `files/1/video?session=${token}`,
  ])
    expect((await send(path)).status, path).toBe(401)
  expect((await send(`undo?session=${session}`, {}, {})).status).toBe(401)
  const authorization = `Bearer ${session}`
  expect((await send('summary', { authorization })).status).toBe(200)
  expect((await send('summary', { authorization, origin: 'http://example.org' })).status).toBe(403)
  expect(
    (await send('decisions', { authorization }, { action: 'name', personId: 1, name: ' ' })).status,
  ).toBe(400)
  expect(
    (await send('decisions', { authorization }, { action: 'name', personId: 1, name: 'Ann' })).status,
  ).toBe(404)
})

import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterAll, describe, expect, it, onTestFinished } from 'vitest'
import { syntheticFaces } from '../../src/datasets/synthetic/faces.ts'
import { encodePng } from '../../src/platform/node/images/image-file.ts'
import { noChromium } from '../support/browser.ts'
import { dropFiles } from '../support/drop.ts'
import { openExplorer } from '../support/explorer.ts'
import { checkAccessibility, clickButton, PHONE, waitForText, waitUntilIdle } from '../support/pages.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

const temporaryDirectory = mkdtempSync(join(tmpdir(), 'facespace-explorer-'))
afterAll(() => rmSync(temporaryDirectory, { recursive: true, force: true }))

function writeTestFile(path, content) {
  const absolutePath = join(temporaryDirectory, path)
  mkdirSync(dirname(absolutePath), { recursive: true })
  writeFileSync(absolutePath, content)
  return absolutePath
}

const runCli = (...args) =>
  JSON.parse(execFileSync(process.execPath, ['dist/cli.js', ...args, '--json'], { stdio: 'pipe' }).toString())

const waitForHeading = (page, name) => page.getByRole('heading', { name, exact: true }).waitFor()
const getStatistic = (page, name) => page.locator(`dt:text-is("${name}") + dd`).innerText()
const getSlider = (page, name) => page.getByRole('slider', { name, exact: true })
const getCanvasDataUrl = (page, name) =>
  page.getByRole('img', { name, exact: true }).evaluate((canvas) => canvas.toDataURL())

async function downloadFile(page, button) {
  const [download] = await Promise.all([page.waitForEvent('download'), clickButton(page, button)])
  const path = join(temporaryDirectory, download.suggestedFilename())
  await download.saveAs(path)
  return path
}

describe.skipIf(noChromium)('the explorer', () => {
  it.skipIf(noSharedData).each([
    ['orl', 'orl', 'orl/s1/1.pgm'],
    ['YaleB_32x32.mat', 'mat/YaleB_32x32.mat', 'orl/s2/3.pgm'],
  ])(
    "matches the command line's results for %s, and saves a model that it reads",
    async (name, path, probe) => {
      const cliModel = join(temporaryDirectory, `${name}.model`)
      const train = (...options) =>
        runCli(
          'train',
          getSharedDataPath(path),
          '-o',
          cliModel,
          '--cropped',
          '--method',
          'eigenfaces',
          ...options,
        )
      const trained = train('--variance', '0.9')
      const { page, navigate } = await openExplorer()
      await dropFiles(page, getSharedDataPath(path))
      await waitForHeading(page, name)
      expect(await getStatistic(page, 'Pictures')).toBe(trained.pictures.toLocaleString('en'))
      expect(await getStatistic(page, 'People')).toBe(`${trained.people}`)

      await navigate('Face space')
      expect(await getStatistic(page, 'Kept')).toBe(`${trained.components} of 200`)
      expect(await getStatistic(page, 'Variance held')).toBe(`${(100 * trained.variance).toFixed(1)}%`)
      const explorerModel = await downloadFile(page, 'Download a model with this cut')
      const [actual, expected] = [explorerModel, cliModel].map((model) => runCli('inspect', model))
      expect(actual).toMatchObject({ components: trained.components, people: trained.people })
      expect(actual.threshold / expected.threshold).toBeCloseTo(1, 4)
      const [actualFace, expectedFace] = [explorerModel, cliModel].map(
        (model) => runCli('identify', model, getSharedDataPath(probe)).faces[0],
      )
      expect(actualFace.candidates.map(({ label }) => label)).toEqual(
        expectedFace.candidates.map(({ label }) => label),
      )

      await navigate('Reconstruct')
      await waitUntilIdle(page)
      await page.getByLabel('A cropped face from elsewhere').setInputFiles(getSharedDataPath(probe))
      await getSlider(page, 'Components').fill('15')
      const [step] = runCli('reconstruct', cliModel, getSharedDataPath(probe), '--components', '15').steps
      await expect.poll(() => getStatistic(page, 'Error'), { timeout: 60_000 }).toBe(step.error.toFixed(2))
    },
  )

  it('opens with the synthetic sample, and responds to the pointer and the keyboard', async () => {
    const { page, navigate } = await openExplorer()
    await waitForHeading(page, 'The drawn sample')
    await checkAccessibility(page, 'explorer-data')

    await navigate('Face space')
    await checkAccessibility(page, 'explorer-face-space')
    const { x, y, width } = await page.locator('.cut').boundingBox()
    await page.mouse.move(x + width / 2, y + 100)
    await page.mouse.down()
    await page.mouse.move(x - 20, y + 100)
    await page.mouse.up()
    expect(await getStatistic(page, 'Kept')).toBe('1 of 119')
    await getSlider(page, 'Components').press('End')
    expect(await getStatistic(page, 'Variance held')).toBe('100.0%')
    const chart = readFileSync(
      await downloadFile(page, 'Download the chart: Variance held by the first components'),
      'utf8',
    )
    expect(chart).toMatch(/^<svg.*xmlns=.*Share of variance/s)
    expect(chart).not.toContain('var(')

    await navigate('Reconstruct')
    await getSlider(page, 'Components').waitFor()
    const mean = await getCanvasDataUrl(page, 'The new face')
    await getSlider(page, 'Eigenface 2').press('End')
    expect(await getCanvasDataUrl(page, 'The new face')).not.toBe(mean)
    await clickButton(page, 'The face above')
    expect(await getCanvasDataUrl(page, 'The new face')).toBe(await getCanvasDataUrl(page, 'Original'))
    await checkAccessibility(page, 'explorer-reconstruct')
    await getSlider(page, 'Components').press('Home')
    expect(await getCanvasDataUrl(page, 'Rebuilt')).toBe(mean)
  })

  it('fits a phone viewport in dark mode', async () => {
    const { page, navigate } = await openExplorer('', { viewport: PHONE, colorScheme: 'dark' })
    for (const view of ['Data', 'Face space', 'Reconstruct']) {
      await navigate(view)
      await checkAccessibility(page, `explorer-${view.toLowerCase().replace(' ', '-')}-phone`)
    }
  })

  it('lists skipped files, and opens the model that it saved', async () => {
    const faces = syntheticFaces({ people: 3, pictures: 3, seed: 2, width: 24, height: 28 })
    const people = ['p10', 'p2', '<img src=x>']
    for (const [i, { picture }] of faces.entries())
      writeTestFile(`archive/set/${people[Math.floor(i / 3)]}/${i}.png`, await encodePng(picture))
    writeTestFile('archive/set/p2/cut.png', (await encodePng(faces[0].picture)).subarray(0, 30))
    writeTestFile('archive/set/p2/.DS_Store', 'x')
    writeTestFile('archive/notes.txt', 'x')
    const { page, expectedErrors } = await openExplorer()
    // The browser cannot decode the damaged file, so the server is asked, and refuses it.
    expectedErrors.push('status of 400')
    await page.locator('input[webkitdirectory]').setInputFiles(join(temporaryDirectory, 'archive'))
    await waitForHeading(page, 'archive')
    expect(await page.locator('section:has(h2:text-is("People")) .face-name').allInnerTexts()).toEqual(
      people.toReversed(),
    )
    for (const reason of ['damaged or cut off', 'hidden or system', 'not a picture'])
      await waitForText(page, reason)
    await checkAccessibility(page, 'explorer-passed-over')

    const model = await downloadFile(page, 'Download the model')
    expect(runCli('inspect', model)).toMatchObject({ method: 'gradient', pictures: 9, people: 3 })
    await dropFiles(page, model)
    await waitForHeading(page, 'archive-gradient.model')
    expect(await getStatistic(page, 'Method')).toBe('gradient')
    await page.getByRole('img', { name: 'Eigenface 1' }).waitFor()
  })

  it('explains bad input, and keeps what was loaded', async () => {
    const huge = writeTestFile('huge.mat', '')
    truncateSync(huge, 300e6)
    const flatDirectory = dirname(writeTestFile('flat/ann_1.pgm', 'P2 2 1 255 0 9\n'))
    writeTestFile('flat/bob_1.pgm', 'P2 2 1 255 9 0\n')
    const { page } = await openExplorer()
    for (const [path, message] of [
      [dirname(writeTestFile('words/a.txt', 'x')), /Found no pictures in "words"\. Choose/],
      [flatDirectory, /not in subfolders\. Put/],
      [
        dirname(dirname(writeTestFile('ruined/a/1.pgm', 'P5 9 9 255 '))),
        /No picture in "ruined" can be read.*copy it again/,
      ],
      [writeTestFile('broken.mat', 'x'.repeat(200)), /Cannot read "broken.mat"/],
      [writeTestFile('broken.model', 'x'.repeat(200)), /Cannot read "broken.model"/],
      [huge, /limit of 256 MB.*use the facespace command/],
    ]) {
      await dropFiles(page, path)
      await page.getByRole('alert').filter({ hasText: message }).waitFor()
      expect(await getStatistic(page, 'Pictures')).toBe('120')
    }
    await dropFiles(page, flatDirectory)
    await waitForText(page, 'not in subfolders')
    await page.getByText('Take labels from file names').click()
    await page.getByLabel('Label pattern').fill('^([^_]+)_')
    await page.getByLabel('Label pattern').fill('')
    await page.getByLabel('Label pattern').fill('^([^_]+)_')
    await clickButton(page, 'Load the folder again')
    await waitForHeading(page, 'flat')
    expect(await getStatistic(page, 'People')).toBe('2')
  })

  it('keeps the loaded data when a task is canceled', async () => {
    const { page, navigate } = await openExplorer()
    await waitUntilIdle(page)
    // Click Cancel as soon as it appears, so that the task cannot finish first.
    await page.evaluate(() => {
      const observer = new MutationObserver(() => {
        observer.disconnect()
        setTimeout(() => document.querySelector('.task button').click())
      })
      observer.observe(document.querySelector('main'), { childList: true })
    })
    const workerClosed = once(
      page.workers().find((worker) => worker.url().endsWith('/worker.js')),
      'close',
    )
    await clickButton(page, 'Download the model')
    await workerClosed
    await navigate('Face space')
    expect(await getStatistic(page, 'Kept')).toMatch(/of 119$/)
  })
})

it("npm start prints the explorer's address first, and picks another port if the requested one is in use", async () => {
  const blockingServer = createServer().listen(0, '127.0.0.1')
  await once(blockingServer, 'listening')
  const flags = ['--port', `${blockingServer.address().port}`, '--data', join(temporaryDirectory, 'site')]
  const child = spawn(process.execPath, ['scripts/start.ts', ...flags], {
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const exited = once(child, 'exit')
  onTestFinished(async () => {
    blockingServer.close()
    child.kill()
    await exited
  })
  const [, url] = `${await once(child.stdout, 'data')}`.match(/^Explorer: (\S+)/)
  expect(await (await fetch(url)).text()).toContain('<title>Explorer')
})

import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { encodePng, packModel, readPicture, resize, trainOnPhotos } from '../../src/index.ts'
import { analyzePoints } from '../../web/explorer/two-dimensions/points.ts'
import { noChromium } from '../support/browser.ts'
import { dropFiles } from '../support/drop.ts'
import { openExplorer } from '../support/explorer.ts'
import { createTempDirectory } from '../support/files.ts'
import { checkAccessibility, clickButton, waitForText, waitUntilIdle } from '../support/pages.ts'
import { getPortraitPath } from '../support/portraits.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

const waitForHeading = (page, name) => page.getByRole('heading', { name, exact: true }).first().waitFor()

it('points LDA from one class to the other when each is a single point', () => {
  const { discriminant } = analyzePoints([
    { id: 1, position: [1, 1], label: 'A' },
    { id: 2, position: [3, 2.5], label: 'B' },
  ])
  expect(discriminant).toMatchObject({ direction: [expect.closeTo(0.8), expect.closeTo(0.6)] })
})

describe.skipIf(noChromium || noSharedData)('the explorer, with real data', { timeout: 120_000 }, () => {
  it('opens ORL on three right verdicts, and says when a method errs', async () => {
    const { page, navigate } = await openExplorer('data')
    await dropFiles(page, getSharedDataPath('orl'))
    await waitForHeading(page, 'orl')
    await waitForText(page, 'Taken as cropped faces')
    await navigate('Recognise')
    await waitForText(page, /This verdict is right.*of 39 held-out/)
    await page.getByRole('heading', { name: /^Known: s\d+$/ }).waitFor()
    await clickButton(page, 'Stranger')
    await waitForHeading(page, 'Unknown')
    await waitForText(page, /This verdict is right.*this stranger/)
    await clickButton(page, 'Noise')
    await waitForHeading(page, 'Not a face')

    await page.getByLabel('Method').selectOption('eigenfaces')
    await clickButton(page, 'Enrolled')
    await waitForText(page, 'held-out pictures')
    const errorNotice = page.getByText(/The method erred here: the right verdict is “Known: s\d+”/)
    while (!(await errorNotice.isVisible())) {
      await clickButton(page, 'Next example')
      await waitUntilIdle(page)
    }
    await checkAccessibility(page, 'explorer-recognise-error')
  })

  it('takes loose LFW files as photographs, and loads them again as cropped faces', async () => {
    const directory = createTempDirectory({})
    const files = readdirSync(getSharedDataPath('lfw'))
      .map((person) => readdirSync(getSharedDataPath('lfw', person)).map((name) => [person, name]))
      .filter((photos) => photos.length >= 3)
      .slice(0, 3)
      .flatMap((photos) => photos.slice(0, 3))
      .map(([person, name]) => {
        cpSync(getSharedDataPath('lfw', person, name), join(directory, name))
        return join(directory, name)
      })
    const { page, navigate } = await openExplorer('data')
    await page.getByText('Take labels from file names').click()
    await page.getByLabel('Label pattern').fill(String.raw`^(.+)_\d+`)
    await dropFiles(page, ...files)
    await waitForText(page, 'Taken as photographs')
    await checkAccessibility(page, 'explorer-lfw')
    await navigate('Recognise')
    await waitForText(page, 'This verdict is right. It is right on 2 of 2')

    await navigate('Data')
    await page.getByLabel('A folder’s pictures are').selectOption('cropped')
    await waitForText(page, 'Taken as cropped faces')
    await navigate('Recognise')
    await dropFiles(page, files[0])
    await waitForText(page, /The nearest is \w+, at 0,|at [\d.]+e-\d+,/)
    expect(await page.getByLabel('It is one cropped face').isChecked()).toBe(true)
  })

  it('does not crop large cropped faces again', async () => {
    const directory = join(createTempDirectory({}), 'large')
    for (const person of ['s1', 's2', 's3']) {
      mkdirSync(join(directory, person), { recursive: true })
      const face = await readPicture(getSharedDataPath('orl', person, '1.pgm'))
      writeFileSync(
        join(directory, person, '1.png'),
        await encodePng(resize(face, { width: 276, height: 336 })),
      )
    }
    const { page, navigate } = await openExplorer('data')
    await dropFiles(page, directory)
    await waitForHeading(page, 'large')
    await waitForText(page, 'Taken as cropped faces')
    await navigate('Recognise')
    await dropFiles(page, join(directory, 's2', '1.png'))
    await waitForHeading(page, 'Known: s2')
  })

  it('opens a neural model without an error in any view', async () => {
    const file = join(createTempDirectory({}), 'neural.model')
    const { model } = await trainOnPhotos([{ label: 'ann', photo: getPortraitPath('001') }])
    writeFileSync(file, packModel(model))
    const { page, navigate } = await openExplorer('data')
    await dropFiles(page, file)
    await waitForText(page, 'It knows ann')
    for (const view of ['Face space', 'Reconstruct', 'PCA against LDA', 'Compare', 'Data']) {
      await navigate(view)
      await waitUntilIdle(page)
      expect(await page.getByRole('alert').allInnerTexts(), view).toEqual([])
    }
  })
})

it.skipIf(noChromium)(
  'keeps the settings of Compare across views, and downloads a chart with its legend',
  async () => {
    const { page, navigate } = await openExplorer('compare')
    await page.getByLabel('Split').selectOption('folds')
    await page.getByLabel('Number of folds').fill('2')
    await page.getByLabel('Accuracy against components').uncheck()
    await page.getByRole('checkbox', { name: 'gradient' }).uncheck()
    await clickButton(page, 'Compare')

    await navigate('PCA against LDA')
    await page
      .getByRole('region', { name: 'LDA' })
      .getByRole('list', { name: 'Legend' })
      .getByText('synthetic-06')
      .waitFor()
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      clickButton(page, 'Download the chart: LDA'),
    ])
    const chartPath = join(createTempDirectory({}), 'chart.svg')
    await download.saveAs(chartPath)
    expect(readFileSync(chartPath, 'utf8')).toMatch(/<tspan fill="[^"]+">●<\/tspan> synthetic-01/)

    await navigate('Compare')
    expect(await page.getByLabel('Number of folds').inputValue()).toBe('2')
    expect(await page.getByRole('checkbox', { name: 'gradient' }).isChecked()).toBe(false)
  },
)

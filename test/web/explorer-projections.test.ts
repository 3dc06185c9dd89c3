import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import * as fc from 'fast-check'
import type { Page } from 'playwright-core'
import { describe, expect, test } from 'vitest'
import { syntheticFaces } from '../../src/datasets/synthetic/faces.ts'
import { computeProjections } from '../../web/explorer/projections/project.ts'
import { analyzePoints, TEN_POINTS } from '../../web/explorer/two-dimensions/points.ts'
import { noChromium } from '../support/browser.ts'
import { dropFiles } from '../support/drop.ts'
import { openExplorer } from '../support/explorer.ts'
import {
  checkAccessibility,
  clickButton,
  DESKTOP,
  PHONE,
  readDownload,
  waitUntilIdle,
} from '../support/pages.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

async function downloadText(page: Page, name: string) {
  const [file] = await Promise.all([page.waitForEvent('download'), clickButton(page, name)])
  return readDownload(file)
}

async function checkBothViewports(page: Page, name: string) {
  await checkAccessibility(page, name)
  await page.setViewportSize(PHONE)
  await page.emulateMedia({ colorScheme: 'dark' })
  await page.waitForFunction('document.documentElement.scrollWidth <= innerWidth')
  await checkAccessibility(page, `${name}-phone`)
  await page.setViewportSize(DESKTOP)
}

const expectMainText = (page: Page, text: string) =>
  expect.poll(() => page.locator('main').textContent(), { timeout: 60_000 }).toContain(text)

describe('points in a plane', () => {
  test('the ten points have the known covariance, variances and first axis', () => {
    const { covariance, axes } = analyzePoints(TEN_POINTS)
    const actual = [...covariance.flat(), ...axes.map(({ variance }) => variance), ...axes[0].direction]
    const expected = [
      0.616555556, 0.615444444, 0.615444444, 0.716555556, 1.28402771, 0.0490833989, 0.677873399, 0.735178656,
    ]
    expect(actual).toEqual(expected.map((value) => expect.closeTo(value, 7)))
  })

  test('any arrangement, including a degenerate one, gives finite values or an explanation', async () => {
    const coordinate = fc.constantFrom(0, 0.1, 2, 4)
    const point = fc.record({
      id: fc.nat(),
      position: fc.tuple(coordinate, coordinate),
      label: fc.constantFrom('A', 'B'),
    })
    const property = fc.property(fc.array(point, { minLength: 2, maxLength: 5 }), (points) => {
      // JSON writes NaN and Infinity as null.
      expect(JSON.stringify(analyzePoints(points))).not.toContain('null')
    })
    await fc.assert(property, { seed: 1, numRuns: 500 })
  })
})

describe('PCA and LDA projections', () => {
  test.each([
    [1, 4, 'only one person'],
    [3, 1, 'nobody here has a second picture'],
  ])('%i people with %i pictures each give PCA, and the reason for no LDA', (people, pictures, reason) => {
    const { pca, lda } = computeProjections(syntheticFaces({ people, pictures, seed: 1 }), 6)
    expect(pca).toMatchObject({ dimensions: 2 })
    expect(lda).toContain(reason)
  })

  test('one picture gives neither', () => {
    expect(computeProjections(syntheticFaces({ people: 1, pictures: 1, seed: 1 }), 6).pca).toContain(
      'do not differ',
    )
  })

  test('held-out images do not affect the fitted directions', () => {
    const faces = syntheticFaces({ people: 3, pictures: 4, seed: 1 })
    const before = computeProjections(faces, 3)
    const { index } = before.plotted.find(({ heldOut }) => heldOut)!
    const after = computeProjections(faces.with(index, { ...faces[index], picture: faces[0].picture }), 3)
    expect(after.lda.directions).toHaveLength(2)
    expect(after.lda.directions).toEqual(before.lda.directions)
  })
})

describe.skipIf(noChromium)('in the browser', { timeout: 300_000 }, () => {
  test('points move by pointer and keyboard, and can be added, removed, reclassed and reset', async () => {
    const { page } = await openExplorer('two-dimensions')
    const point = (name: string) => page.getByRole('button', { name })
    await expectMainText(page, '0.6166 0.6154 0.6154 0.7166')
    await expectMainText(page, 'Variance 1.2840')
    await expectMainText(page, 'Variance 0.0491')
    await checkBothViewports(page, 'explorer-two-dimensions')

    await point('Point 1,').press('ArrowRight')
    await expectMainText(page, '(1.8200, 1.9100)')
    await page.keyboard.press('Enter')
    await point('Point 1, class A, at 2.6, 2.4').hover()
    const plane = (await page.locator('.handles').boundingBox())!
    await page.mouse.down()
    await page.mouse.move(plane.x + plane.width + 20, plane.y - 20)
    await page.mouse.up()
    await point('Point 1, class A, at 4, 4').press('Delete')
    await expectMainText(page, 'From 9 points')
    await clickButton(page, 'Add')
    await clickButton(page, 'Change class')
    await point('Point 11, class B').waitFor()
    await clickButton(page, 'Remove')
    for (const id of [5, 7, 10]) await point(`Point ${id},`).press('Enter')
    await expectMainText(page, 'LDA needs two classes')
    await clickButton(page, 'Reset')
    await expectMainText(page, '0.6166 0.6154 0.6154 0.7166')
  })

  test('PCA and LDA are shown side by side, with an image preview on focus or hover', async () => {
    const { page } = await openExplorer('pca-lda')
    const chart = page.getByRole('slider', { name: 'Picture in LDA' })
    const marks = page.getByRole('region', { name: 'LDA' }).locator('[data-mark=dot] path')
    await chart.press('ArrowRight')
    await expect.poll(() => chart.getAttribute('aria-valuenow')).toBe('2')
    expect(await page.locator('.pointed').count()).toBe(2)
    expect(await chart.locator('canvas').isVisible()).toBe(true)
    expect(await marks.count()).toBe(60)
    expect(await page.getByRole('img', { name: /^Fisherface/ }).count()).toBe(5)
    await checkBothViewports(page, 'explorer-pca-lda')

    await chart.blur()
    await page.getByLabel('People').selectOption('2')
    await expectMainText(page, 'one direction fewer')
    await marks.last().hover({ force: true })
    await expect.poll(async () => Number(await chart.getAttribute('aria-valuenow'))).toBeGreaterThan(10)
  })

  test('Compare draws its curves, explains an impossible split, and writes the report', async () => {
    const { page } = await openExplorer('compare')
    await waitUntilIdle(page)
    expect(await page.locator('.curve svg').count()).toBe(3)
    await checkBothViewports(page, 'explorer-compare')
    expect(await downloadText(page, 'Download the chart: Verification (ROC)')).toContain('>gradient</text>')
    const report = await downloadText(page, 'Download the report')
    expect(report).toContain(`<td>${await page.locator('td').first().textContent()}`)

    await page.getByLabel('Training pictures a person').fill('10')
    await clickButton(page, 'Compare')
    await expectMainText(page, 'none is left to test on')
  })

  test.skipIf(noSharedData)('Compare gives the command’s figures on ORL with the first 5', async () => {
    const orl = getSharedDataPath('orl')
    const args = [
      'evaluate',
      orl,
      '--cropped',
      '--first',
      '5',
      '--method',
      'eigenfaces,fisherfaces',
      '--json',
    ]
    const { stdout } = await promisify(execFile)(process.execPath, ['dist/cli.js', ...args], {
      maxBuffer: 1e8,
    })
    const { methods } = JSON.parse(stdout)
    expect(methods[0].correct).toBe(180)

    const { page, navigate } = await openExplorer('data')
    await dropFiles(page, orl)
    await expectMainText(page, '400')
    await navigate('Compare')
    await page.getByLabel('gradient').uncheck()
    await page.getByRole('checkbox', { name: 'Accuracy against components' }).uncheck()
    await page.getByLabel('Training pictures a person').fill('5')
    await clickButton(page, 'Compare')
    await waitUntilIdle(page)
    const cells = await page
      .getByRole('row', { name: /^Accuracy/ })
      .locator('td')
      .allTextContents()
    expect(cells).toEqual(
      methods.map(({ correct, total }) => expect.stringContaining(`(${correct}/${total})`)),
    )
    await expectMainText(page, `Wrong best matches: ${methods[0].mistakes.length}`)
    expect(await page.locator('.mistakes canvas').count()).toBe(20)
    await checkBothViewports(page, 'explorer-compare-orl')
    expect(await downloadText(page, 'Download the report')).toContain('<img src="data:image/png')
  })
})

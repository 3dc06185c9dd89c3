/** The explorer in real Chromium, timed by the page's own clock. */
import { resolve } from 'node:path'
import type { Page } from 'playwright-core'
import { facespace } from '../built.ts'
import { type DatasetName, getDatasetPath } from '../data.ts'
import { syntheticSet } from '../face-sets.ts'
import {
  type Contenders,
  getScratchPath,
  type Measurement,
  MissingDependencyError,
  type Suite,
  timing,
} from '../harness.ts'

type Measure = (page: Page, drop: () => Promise<void>) => Promise<number[]>

/** Sets `window.shown`, which resolves when an eigenface of the dropped data set has been painted. */
const WATCH_DROP = `void (window.shown = new Promise((resolve) => {
  let start
  addEventListener('drop', (event) => (start = event.timeStamp), true)
  new MutationObserver(() => {
    if (document.querySelector('h2')?.textContent !== 'The drawn sample' && document.querySelector('[aria-label="Eigenface 1"]'))
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)))
  }).observe(document.body, { childList: true, subtree: true })
}))`

/** Records the longest delay of a 4 ms timer. The Long Tasks API would miss blocks under 50 ms. */
const WATCH_BLOCKS = `{
  window.longest = 0
  let last = performance.now()
  setInterval(() => {
    longest = Math.max(longest, performance.now() - last)
    last = performance.now()
  }, 4)
}`

/**
 * Times each slider step from the start of a frame to the end of its paint: handler, drawing, style, layout
 * and paint.
 */
const createSliderScript = (selector: string): string => `(async () => {
  const input = document.querySelector('${selector}')
  const times = []
  for (let step = 0; step < 40; step++) {
    await new Promise(requestAnimationFrame)
    const start = performance.now()
    input.value = Number(input.min) + (input.max - input.min) * ((step * 7) % 40) / 39
    input.dispatchEvent(new Event('input', { bubbles: true }))
    await new Promise((resolve) => scheduler.postTask(resolve, { priority: 'user-blocking' }))
    times.push(performance.now() - start)
  }
  return times
})()`

async function measureLoad(page: Page, drop: () => Promise<void>): Promise<number[]> {
  await page.evaluate(WATCH_DROP)
  await drop()
  return [await page.evaluate<number>('shown')]
}

const createSliderMeasure =
  (view: string, selector: string): Measure =>
  async (page, drop) => {
    await measureLoad(page, drop)
    await page.evaluate(`location.hash = '#/${view}'`)
    await page.locator('.cut').waitFor()
    return page.evaluate<number[]>(createSliderScript(selector))
  }

const measureLongestBlock: Measure = async (page, drop) => {
  await page.evaluate(WATCH_BLOCKS)
  await measureLoad(page, drop)
  await Promise.all([page.waitForEvent('download'), page.getByText('Download the model').click()])
  return [await page.evaluate<number>('longest')]
}

/** Each run uses a new page, and so a new Worker that has processed only the synthetic sample. */
async function measureInBrowser(path: string, measure: Measure, runs: number): Promise<Measurement> {
  const { launchChromium, noChromium } = await import('../../test/support/browser.ts')
  const { dropFiles } = await import('../../test/support/drop.ts')
  if (noChromium) throw new MissingDependencyError('Chromium: install it, or set FACESPACE_CHROMIUM.')
  const browser = await launchChromium()
  const server = await facespace.startServer({ data: getScratchPath('explorer-site'), port: 0 })
  const times: number[] = []
  try {
    for (let run = 0; run < runs; run++) {
      const page = await browser.newPage()
      page.setDefaultTimeout(120_000)
      await page.goto(server.url)
      await page.getByRole('img', { name: 'Eigenface 1' }).waitFor()
      times.push(...(await measure(page, () => dropFiles(page, path))))
      await page.close()
    }
  } finally {
    await browser.close()
    await server.close()
  }
  return { times, note: `worst ${Math.max(...times).toFixed(1)} ms; Chromium ${browser.version()}` }
}

const createDatasetCase =
  (name: DatasetName, measure: Measure, runs: number = timing.minRuns) =>
  async (): Promise<Contenders> => {
    const path = resolve(getDatasetPath(name))
    return { facespace: () => measureInBrowser(path, measure, runs) }
  }

const createSyntheticCase = (measure: Measure) => async (): Promise<Contenders> => {
  const path = await syntheticSet.getDirectory()
  return { facespace: () => measureInBrowser(path, measure, 1) }
}

export const explorerSuite: Suite = {
  'ORL, from drop to eigenfaces': createDatasetCase('orl', measureLoad),
  'ORL, redraw for the variance cut': createDatasetCase(
    'orl',
    createSliderMeasure('face-space', '.cut-slider input'),
    1,
  ),
  'ORL, redraw for the component slider': createDatasetCase(
    'orl',
    createSliderMeasure('reconstruct', '.cut-slider input'),
    1,
  ),
  'ORL, redraw for a weight slider': createDatasetCase(
    'orl',
    createSliderMeasure('reconstruct', '.weights input'),
    1,
  ),
  'ORL, longest block from drop to trained model': createDatasetCase('orl', measureLongestBlock),
  'YaleB_32x32, longest block from drop to trained model': createDatasetCase(
    'mat/YaleB_32x32.mat',
    measureLongestBlock,
    1,
  ),
  [`${syntheticSet.name}, from drop to eigenfaces`]: createSyntheticCase(measureLoad),
  [`${syntheticSet.name}, redraw for the component slider`]: createSyntheticCase(
    createSliderMeasure('reconstruct', '.cut-slider input'),
  ),
  [`${syntheticSet.name}, longest block from drop to trained model`]:
    createSyntheticCase(measureLongestBlock),
}

/** Drives pages by their visible text and accessible names, as a user would. */
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import axe from 'axe-core'
import type { BrowserContextOptions, Download, Locator, Page } from 'playwright-core'
import { expect, onTestFinished } from 'vitest'
import { launchChromium } from './browser.ts'

export const DESKTOP = { width: 1200, height: 800 }
export const PHONE = { width: 375, height: 740 }

/**
 * Opens a page in a new browser context, which is closed when the test ends. A console error, or a request to
 * an origin other than `baseURL`, fails the test.
 */
export async function openTestPage(baseURL: string, options: BrowserContextOptions = {}) {
  const browser = await launchChromium()
  const context = await browser.newContext({ baseURL, viewport: DESKTOP, ...options })
  context.setDefaultTimeout(60_000)
  const page = await context.newPage()
  const errors: string[] = []
  /** Chromium logs every failed request as an error. A test adds a substring of each one that it causes. */
  const expectedErrors: string[] = []
  page.on('pageerror', (error) => errors.push(error.message))
  page.on('console', (message) => {
    if (message.type() === 'error' && !expectedErrors.some((expected) => message.text().includes(expected)))
      errors.push(`${message.text()} ${message.location().url}`)
  })
  context.on('request', (request) => {
    const url = request.url().replace(/^blob:/, '')
    const error = `A request to ${url}`
    const isExpected = expectedErrors.some(
      (expected) => expected.startsWith('A request to') && error.startsWith(expected),
    )
    if (!url.startsWith(`${baseURL}/`) && !url.startsWith('data:') && !isExpected) errors.push(error)
  })
  onTestFinished(async () => {
    await context.close()
    await browser.close()
    expect(errors).toEqual([])
  })
  return { page, expectedErrors }
}

export const clickButton = (scope: Page | Locator, name: string | RegExp) =>
  scope.getByRole('button', { name, exact: true }).click()

export const waitForText = (scope: Page | Locator, expected: string | RegExp) =>
  scope.getByText(expected).first().waitFor()

/** Waits until the page shows no loading or progress indicator. */
export const waitUntilIdle = (page: Page) =>
  page.locator('.loading, .working').first().waitFor({ state: 'detached', timeout: 120_000 })

/** Fills each field by its label. The value `true` checks a checkbox. */
export async function fillFields(scope: Page | Locator, fields: Record<string, string | true>) {
  for (const [label, value] of Object.entries(fields)) {
    const field = scope.getByLabel(label, { exact: true })
    await (value === true ? field.check() : field.fill(value))
  }
}

/** Clicks `openButton`, fills in the dialog, clicks `submitButton`, and waits for the dialog to close. */
export async function submitDialog(
  page: Page,
  openButton: string | RegExp,
  submitButton: string,
  fields: Record<string, string | true> = {},
) {
  await clickButton(page, openButton)
  const dialog = page.getByRole('dialog')
  await fillFields(dialog, fields)
  await clickButton(dialog, submitButton)
  await dialog.waitFor({ state: 'detached' })
}

/** `download.path()` is unavailable in the shared browser, so this reads a stream. */
export const readDownload = async (download: Download) => text(await download.createReadStream())

/**
 * Once the page is idle, it must have no WCAG A or AA violation, no other serious axe-core violation, and no
 * horizontal overflow. If FACESPACE_SCREENSHOTS names a directory, saves a screenshot there as `name`.png.
 */
export async function checkAccessibility(page: Page, name: string) {
  await waitUntilIdle(page)
  const directory = process.env.FACESPACE_SCREENSHOTS
  if (directory) {
    mkdirSync(directory, { recursive: true })
    await page.screenshot({ path: join(directory, `${name}.png`), fullPage: true })
  }
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source)
  // Preloading would fetch the style sheets again, which the Content Security Policy forbids.
  const violations = await page.evaluate<axe.Result[]>(
    'axe.run({ preload: false, resultTypes: ["violations"] }).then((results) => results.violations)',
  )
  const failures = violations.filter(
    ({ impact, tags }) =>
      impact === 'serious' || impact === 'critical' || tags.includes('wcag2a') || tags.includes('wcag2aa'),
  )
  expect(failures.map(({ id, nodes }) => `${name}: ${id} in ${nodes[0].html}`)).toEqual([])
  const overflow = await page.evaluate('document.documentElement.scrollWidth - innerWidth')
  expect(overflow, name).toBeLessThanOrEqual(0)
}

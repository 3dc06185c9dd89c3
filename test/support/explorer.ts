/** Opens the explorer of a real server in Chromium. */
import type { BrowserContextOptions } from 'playwright-core'
import { afterAll } from 'vitest'
import { type Server, startServer } from '../../src/server/index.ts'
import { openTestPage } from './pages.ts'
import { createTestSite, type TestSite } from './site.ts'

// The explorer stores nothing on the server, so all tests of a file share one.
let site: TestSite | undefined
let server: Server | undefined
afterAll(async () => {
  await server?.close()
  await site?.close()
})

/** Opens the view at `path`, with the synthetic sample loaded. */
export async function openExplorer(path = '', options: BrowserContextOptions = {}) {
  site ??= await createTestSite({ keep: true })
  server ??= await startServer({ site, port: 0 })
  const { page, expectedErrors } = await openTestPage(server.url, options)
  await page.goto(`/#/${path}`)
  await page.locator('h1').waitFor()

  /** Clicks the navigation link `name`, and waits until it is the current one. */
  async function navigate(name: string) {
    const link = page.getByRole('navigation').getByRole('link', { name, exact: true })
    await link.click()
    await link.and(page.locator('[aria-current]')).waitFor()
  }
  return { page, navigate, expectedErrors }
}

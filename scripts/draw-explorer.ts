/** Takes the README's screenshot of the built explorer, showing the synthetic sample. */
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import sharp from 'sharp'
import { startServer } from '../src/server/index.ts'
import { launchChromium } from '../test/support/browser.ts'

const browser = await launchChromium()
const data = mkdtempSync(join(tmpdir(), 'facespace-'))
const server = await startServer({ data, port: 0 })
try {
  const page = await browser.newPage({ viewport: { width: 1200, height: 860 } })
  await page.goto(`${server.url}/#/face-space`)
  await page.getByRole('slider').waitFor()
  await sharp(await page.screenshot())
    .png({ palette: true, dither: 0 })
    .toFile('docs/pictures/explorer.png')
} finally {
  await browser.close()
  await server.close()
  rmSync(data, { recursive: true })
}

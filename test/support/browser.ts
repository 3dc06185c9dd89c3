/** Launches Chromium, and serves static files to it on the loopback address. */
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { extname } from 'node:path'
import { chromium } from 'playwright-core'
import { findProgram, shouldSkipWithout } from './shared.ts'

const executablePath =
  process.env.FACESPACE_CHROMIUM || findProgram('chromium', 'chromium-browser', 'google-chrome')

/** For `describe.skipIf(noChromium)`. FACESPACE_CHROMIUM names a browser that is not on the PATH. */
export const noChromium = shouldSkipWithout(executablePath)

function requireExecutablePath() {
  if (!executablePath) throw new Error('No Chromium on the PATH. Install it, or set FACESPACE_CHROMIUM.')
  return executablePath
}

/** Starts a Chromium that other processes can connect to. */
export const launchChromiumServer = (args: string[]) =>
  chromium.launchServer({ executablePath: requireExecutablePath(), args, host: '127.0.0.1' })

/**
 * Connects to the test run's shared Chromium if there is one, in which case `close()` only closes this
 * connection's contexts. Otherwise launches a new one.
 */
export function launchChromium() {
  const endpoint = process.env.FACESPACE_CHROMIUM_ENDPOINT
  return endpoint ? chromium.connect(endpoint) : chromium.launch({ executablePath: requireExecutablePath() })
}

/** Cross-origin isolation headers, which let a page use `SharedArrayBuffer`. */
export const ISOLATION_HEADERS = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
}

const CONTENT_TYPES: Record<string, string> = {
  '': 'text/html',
  '.html': 'text/html',
  '.js': 'text/javascript',
}

/** Serves `files`, keyed by their path in the URL, each with the given headers. */
export async function serveFiles(files: Record<string, string>, headers: Record<string, string> = {}) {
  const server = createServer(({ url = '/' }, response) => {
    if (!Object.hasOwn(files, url)) return response.writeHead(404).end()
    const type = `${CONTENT_TYPES[extname(url)] ?? 'text/plain'}; charset=utf-8`
    return response.writeHead(200, { ...headers, 'Content-Type': type }).end(files[url])
  })
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    close: () => server.close().closeAllConnections(),
  }
}

/** Serves `directory` as a static host does. With `base`, such as `/app/`, the files are under that path. */
export async function serveDirectory(directory: string, headers: Record<string, string> = {}, base = '/') {
  const { preview } = await import('vite')
  const server = await preview({
    configFile: false,
    root: directory,
    base,
    appType: 'mpa',
    logLevel: 'error',
    build: { outDir: '.' },
    preview: { host: '127.0.0.1', port: 0, headers },
  })
  return {
    url: `http://127.0.0.1:${(server.httpServer.address() as AddressInfo).port}`,
    [Symbol.asyncDispose]: () => server.close(),
  }
}

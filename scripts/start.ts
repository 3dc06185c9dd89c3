/**
 * `npm start`: serves the app on loopback, on the requested port if it is free and otherwise on an ephemeral
 * port.
 */
import { once } from 'node:events'
import { createServer } from 'node:net'
import { parseArgs } from 'node:util'

const { values } = parseArgs({
  options: {
    port: { type: 'string', default: process.env.PORT ?? '8080' },
    data: { type: 'string', default: 'facespace-data' },
  },
})
const parentPid = process.ppid
const builtPackageUrl = new URL('../dist/index.js', import.meta.url)
const { InputError, startServer }: typeof import('../src/index.ts') = await import(builtPackageUrl.href)

async function isPortFree(port: number): Promise<boolean> {
  const probe = createServer()
  try {
    await once(probe.listen(port, '127.0.0.1'), 'listening')
    await once(probe.close(), 'close')
    return true
  } catch {
    return false
  }
}

try {
  const requestedPort = Number(values.port)
  const isRequestedPortFree = await isPortFree(requestedPort)
  const server = await startServer({ data: values.data, port: isRequestedPortFree ? requestedPort : 0 })
  // npm forwards a signal only to its shell, which exits without forwarding it, so poll for a change of
  // parent.
  const parentPollTimer = setInterval(() => process.ppid === parentPid || stopServer(), 500)
  const stopServer = (): void => {
    clearInterval(parentPollTimer)
    void server.close()
  }
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, stopServer)
  console.log(`Explorer: ${server.url}/`)
  if (!isRequestedPortFree) console.log(`(Port ${values.port} was not free.)`)
  console.log(`
The explorer needs no sign-in, and opens on drawn sample faces.
The entry system keeps its data in ${values.data}. ${server.setupUrl ? 'This link creates its administrator, and works once:' : 'Sign in at:'}
  ${server.setupUrl ?? `${server.url}/admin/`}

Press Ctrl+C to stop.`)
} catch (error) {
  if (!(error instanceof InputError)) throw error
  console.error(error.message)
  process.exitCode = 1
}

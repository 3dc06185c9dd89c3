/** What the commands that listen on a port share. */
import type { Command } from 'commander'
import type { AddressOptions, TlsOptions } from '../server/index.ts'
import { checkUsage, parseNumber, UsageError } from './arguments.ts'

export interface AddressFlags extends Omit<AddressOptions, 'tls'> {
  readonly tlsCert?: string
  readonly tlsKey?: string
}

export const addAddressOptions = (command: Command, defaultPort: number): Command =>
  command
    .option('--port <n>', 'the port, or 0 for any free one', parseNumber, defaultPort)
    .option('--host <address>', 'where to listen; beyond loopback needs TLS (default: 127.0.0.1)')
    .option('--tls-cert <file>', 'the certificate and its chain, as PEM')
    .option('--tls-key <file>', "the certificate's private key, as PEM")
    .option('--public-url <url>', 'the https:// address that people use')
    .option('--trust-proxy [addresses]', 'a proxy ends TLS: on this machine, or at these addresses or ranges')

async function readTls({ tlsCert, tlsKey }: AddressFlags): Promise<TlsOptions | undefined> {
  if (tlsCert === undefined && tlsKey === undefined) return undefined
  if (tlsCert === undefined || tlsKey === undefined)
    throw new UsageError('Give both --tls-cert and --tls-key.')
  const { readBytes } = await import('../platform/node/index.ts')
  return { cert: Buffer.from(await readBytes(tlsCert)), key: Buffer.from(await readBytes(tlsKey)) }
}

/** Resolves on the first SIGINT or SIGTERM. A second signal terminates the process immediately. */
export function waitForStopSignal(): Promise<void> {
  return new Promise((resolve) => {
    const onSignal = (): void => {
      process.off('SIGINT', onSignal).off('SIGTERM', onSignal)
      resolve()
    }
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal)
  })
}

/** Throws a usage error unless a server may listen as `flags` say. */
export async function readAddressOptions(flags: AddressFlags): Promise<AddressOptions> {
  const { resolveAddress } = await import('../server/index.ts')
  const { host, port, publicUrl, trustProxy } = flags
  const address = { host, port, publicUrl, trustProxy, tls: await readTls(flags) }
  checkUsage(() => resolveAddress(address))
  return address
}

/** The server's listening address, TLS settings and allowed host names. */
import { X509Certificate } from 'node:crypto'
import { isIP } from 'node:net'
import { createSecureContext } from 'node:tls'
import { InputError } from '../core/index.ts'
import { isLoopback } from '../platform/node/index.ts'

export interface TlsOptions {
  /** The certificate, followed by its chain, as PEM. */
  readonly cert: string | Buffer
  readonly key: string | Buffer
}

export interface AddressOptions {
  /** Default: 127.0.0.1. A host that is not loopback requires `tls`, or `publicUrl` with `trustProxy`. */
  readonly host?: string
  /** Default: 8080. 0 selects a free port. */
  readonly port?: number
  readonly tls?: TlsOptions
  /** The https:// URL that clients use. */
  readonly publicUrl?: string
  /** The TLS-terminating proxy: comma-separated IP addresses or CIDR ranges, or `true` for loopback. */
  readonly trustProxy?: boolean | string
}

export interface ServerAddress {
  readonly host: string
  readonly port: number
  readonly tls?: TlsOptions
  readonly certificate?: X509Certificate
  readonly publicUrl?: URL
  readonly proxies?: string[]
  /** Whether clients connect over HTTPS, directly or through the proxy. */
  readonly secure: boolean
}

const stripBrackets = (name: string): string => name.replace(/^\[(.*)\]$/, '$1')

function parsePublicUrl(text: string): URL {
  const url = URL.parse(text)
  if (url?.protocol === 'https:' && url.href === `${url.origin}/`) return url
  throw new InputError(
    `The public URL is "${text}". Give https:// and a host with no path, such as https://doors.example.org.`,
  )
}

function parseTrustedProxies(trustProxy: true | string): string[] {
  const proxies =
    trustProxy === true ? ['127.0.0.0/8', '::1'] : trustProxy.split(',').map((proxy) => proxy.trim())
  for (const proxy of proxies) {
    const [, ip = '', prefixLength = '1'] = /^([^/]+)(?:\/([1-9]\d*))?$/.exec(proxy) ?? []
    if (!isIP(ip) || Number(prefixLength) > (isIP(ip) === 4 ? 32 : 128))
      throw new InputError(`The proxy "${proxy}" is no IP address or range. Give one such as 10.0.0.5.`)
  }
  return proxies
}

function parseCertificate(tls: TlsOptions): X509Certificate {
  try {
    createSecureContext(tls)
    return new X509Certificate(tls.cert)
  } catch (error) {
    throw new InputError(
      `Cannot use the TLS certificate and key (${(error as Error).message}). Give a matching pair in PEM form, with no passphrase.`,
    )
  }
}

export function resolveAddress(options: AddressOptions): ServerAddress {
  const { port = 8080, tls, trustProxy } = options
  const host = stripBrackets(options.host ?? '127.0.0.1')
  const publicUrl = options.publicUrl === undefined ? undefined : parsePublicUrl(options.publicUrl)
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw new InputError(`The port is ${port}. Give a whole number up to 65535, or 0 for any free port.`)
  if (trustProxy && !publicUrl)
    throw new InputError('--trust-proxy needs --public-url: the https:// address at which the proxy answers.')
  if (publicUrl && !trustProxy && !tls)
    throw new InputError('--public-url needs TLS: give --tls-cert and --tls-key, or --trust-proxy.')
  if (!isLoopback(host) && !tls && !trustProxy) {
    throw new InputError(
      `Serving on "${host}" would send passwords and faces over the network unencrypted. ` +
        'Give --tls-cert and --tls-key, or declare a proxy that ends TLS with --public-url https://… and --trust-proxy.',
    )
  }
  const proxies = trustProxy ? parseTrustedProxies(trustProxy) : undefined
  const certificate = tls && parseCertificate(tls)
  return { host, port, tls, certificate, publicUrl, proxies, secure: Boolean(tls ?? proxies) }
}

/** Whether the Host header `host` identifies this server. Rejecting other names prevents DNS rebinding. */
export function isAllowedHost(
  { publicUrl, certificate }: ServerAddress,
  host: string,
  localAddress: string = '',
): boolean {
  const name = stripBrackets(/^([\w.-]+|\[[\da-f:.]+\])(?::\d+)?$/.exec(host.toLowerCase())?.[1] ?? '')
  if (name === '' || name.startsWith('.')) return false
  if (isLoopback(name) || name === localAddress.replace(/^::ffff:/, '')) return true
  if (publicUrl) return name === stripBrackets(publicUrl.hostname)
  return Boolean(isIP(name) ? certificate?.checkIP(name) : certificate?.checkHost(name))
}

/**
 * Returns the server's origin for the bound `port`. With TLS, the host is a name that the certificate covers.
 */
export function getListeningUrl({ host, certificate }: ServerAddress, port: number): string {
  const isWildcard = host === '0.0.0.0' || host === '::'
  const isCertifiedHost = isIP(host) ? certificate?.checkIP(host) : certificate?.checkHost(host)
  const certifiedName = /(?:DNS|IP Address):([\w.:-]+)(?:,|$)/.exec(certificate?.subjectAltName ?? '')?.[1]
  const name = isCertifiedHost ? host : (certifiedName ?? (isWildcard ? 'localhost' : host))
  return new URL(`${certificate ? 'https' : 'http'}://${isIP(name) === 6 ? `[${name}]` : name}:${port}`)
    .origin
}

/** The origin of the server's pages, from its configuration alone. `port` is the bound port. */
export const getConfiguredOrigin = (address: ServerAddress, port: number): string =>
  address.publicUrl?.origin ?? getListeningUrl(address, port)

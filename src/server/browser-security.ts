/** Security headers, and protection against cross-site requests and DNS rebinding. */
import helmet from '@fastify/helmet'
import type { FastifyInstance, FastifyRequest } from 'fastify'
import { ServiceError } from '../core/index.ts'
import { isLoopback } from '../platform/node/index.ts'
import { isAllowedHost, type ServerAddress } from './address.ts'

const CONTENT_SECURITY_POLICY = {
  defaultSrc: ["'none'"],
  scriptSrc: ["'self'", "'wasm-unsafe-eval'"],
  workerSrc: ["'self'", 'blob:'],
  styleSrc: ["'self'"],
  imgSrc: ["'self'", 'blob:', 'data:'],
  mediaSrc: ["'self'", 'blob:'],
  fontSrc: ["'self'"],
  connectSrc: ["'self'"],
  manifestSrc: ["'self'"],
  formAction: ["'self'"],
  baseUri: ["'none'"],
  frameAncestors: ["'none'"],
}

/** Monitoring systems request these from each server directly, bypassing the proxy. */
const MONITORING_PATHS = new Set<string | undefined>(['/health', '/ready', '/metrics'])

/**
 * A local proxy also connects from loopback, so the Host header must be loopback too, and forwarding headers
 * absent.
 */
export function isDirectLoopbackRequest({ socket, headers }: FastifyRequest): boolean {
  const isForwarded = Object.keys(headers).some((name) =>
    /^(x-forwarded-|forwarded$|x-real-ip$|via$)/.test(name),
  )
  const name = URL.parse(`http://${headers.host}`)?.hostname.replace(/[[\]]/g, '')
  return !isForwarded && isLoopback(socket.remoteAddress ?? '') && isLoopback(name ?? '')
}

/** Returns the origin of the server's pages. The Host header of `request` must already be validated. */
export const getServerOrigin = ({ publicUrl }: ServerAddress, request: FastifyRequest): string =>
  publicUrl?.origin ?? `${request.protocol}://${request.host.toLowerCase()}`

function getRejectionReason(address: ServerAddress, request: FastifyRequest): string | undefined {
  const { host = '', origin, 'sec-fetch-site': fetchSite } = request.headers
  if (!isAllowedHost(address, host, request.socket.localAddress))
    return 'This server does not answer to that host name. Use its own address, or start it with --public-url.'
  // Fastify trusts X-Forwarded-Proto only from the configured proxy.
  if (address.secure && request.protocol !== 'https' && !MONITORING_PATHS.has(request.routeOptions.url))
    return 'Use the https:// address. The proxy must be named by --trust-proxy, and send X-Forwarded-Proto.'
  const isForeignOrigin = origin !== undefined && origin !== getServerOrigin(address, request)
  // Other sites may link to pages but not to the API. "same-site" includes other ports of this host, whose
  // requests carry the cookie.
  const isCrossSiteApiCall =
    (fetchSite === 'cross-site' || fetchSite === 'same-site') && request.routeOptions.url?.startsWith('/api')
  return isForeignOrigin || isCrossSiteApiCall ? 'Requests from other sites are refused.' : undefined
}

export async function registerBrowserSecurity(app: FastifyInstance, address: ServerAddress): Promise<void> {
  await app.register(helmet, {
    contentSecurityPolicy: { useDefaults: false, directives: CONTENT_SECURITY_POLICY },
    // With the opener policy, this enables cross-origin isolation, which SharedArrayBuffer requires.
    crossOriginEmbedderPolicy: true,
    referrerPolicy: { policy: 'same-origin' },
    xFrameOptions: { action: 'deny' },
    strictTransportSecurity: address.secure && { includeSubDomains: false },
  })
  app.addHook('onRequest', async (request, reply) => {
    reply.header('permissions-policy', 'camera=(self), microphone=(), geolocation=()')
    reply.header('cache-control', 'no-store')
    const reason = getRejectionReason(address, request)
    if (reason) throw new ServiceError('forbidden', reason)
  })
}

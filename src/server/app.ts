import { createRequire } from 'node:module'
import cookie from '@fastify/cookie'
import swagger from '@fastify/swagger'
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify'
import { jsonSchemaTransform, jsonSchemaTransformObject, validatorCompiler } from 'fastify-type-provider-zod'
import type { z } from 'zod'
import { getSecuritySchemes, registerAuthorization } from './access.ts'
import { registerBrowserSecurity } from './browser-security.ts'
import { NOT_FOUND_ERROR, sendError } from './errors.ts'
import { registerPages } from './pages.ts'
import { removeTrailingSlash } from './recognition/index.ts'
import { CONTROLLER_ROUTES_BY_TAG, ROUTES_BY_TAG } from './routes/index.ts'
import type { Services } from './services.ts'

/** Receives the log as JSON lines. */
export interface LogStream {
  write(line: string): unknown
}

/** In bytes. Routes that accept files set their own limit. */
const DEFAULT_BODY_LIMIT = 256 * 1024

/** The kiosk is the only page that works on a controller. */
async function redirectToKiosk(
  { url, headers, routeOptions }: FastifyRequest,
  reply: FastifyReply,
): Promise<void> {
  const isPage = routeOptions.url === '/*' && headers.accept?.includes('text/html')
  if (isPage && !url.startsWith('/kiosk/')) await reply.redirect('/kiosk/')
}

export async function buildApp(services: Services, log: LogStream): Promise<FastifyInstance> {
  const { address, site, serverLink } = services
  const app = Fastify({
    ...(address.tls && { https: address.tls }),
    trustProxy: address.proxies ?? false,
    bodyLimit: DEFAULT_BODY_LIMIT,
    requestTimeout: 120_000,
    // Room for a percent-encoded subject name.
    routerOptions: { maxParamLength: 4096 },
    rewriteUrl: removeTrailingSlash,
    frameworkErrors: sendError,
    logger: { level: 'warn', stream: log, serializers: { req: ({ method }) => ({ method }) } },
  }) as FastifyInstance
  app.setValidatorCompiler(validatorCompiler)
  app.setSerializerCompiler<z.ZodType>(
    ({ schema }) =>
      (data) =>
        JSON.stringify(schema.parse(data)),
  )
  app.setErrorHandler(sendError)
  app.setNotFoundHandler(() => {
    throw NOT_FOUND_ERROR
  })
  // A cross-site form can post text/plain without a CORS preflight, but cannot post JSON.
  app.removeContentTypeParser('text/plain')

  services.metrics.registerRequestTimer(app)
  await app.register(cookie)
  await registerBrowserSecurity(app, address)
  registerAuthorization(app, site, address)
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: {
        title: 'facespace entry',
        version: createRequire(import.meta.url)('facespace/package.json').version,
      },
      components: { securitySchemes: getSecuritySchemes(address) },
    },
    transform: jsonSchemaTransform,
    transformObject: jsonSchemaTransformObject,
  })
  for (const [tag, routes] of Object.entries(serverLink ? CONTROLLER_ROUTES_BY_TAG : ROUTES_BY_TAG))
    for (const registerRoute of routes) registerRoute(app, services, tag)
  if (serverLink) app.addHook('onRequest', redirectToKiosk)
  await app.register(registerPages)
  return app
}

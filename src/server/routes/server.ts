import { z } from 'zod'
import { getSettings } from '../../access-control/index.ts'
import { ServiceError } from '../../core/index.ts'
import { isDirectLoopbackRequest } from '../browser-security.ts'
import { STOPPING_ERROR } from '../errors.ts'
import { defineRoute, type Route } from '../route.ts'

export const serverRoutes: Route[] = [
  defineRoute('GET /health', {
    summary: 'Whether the server is up and can read its database',
    permission: 'public',
    response: z.object({ status: z.string() }),
    handle: ({ site }) => getSettings(site).then(() => ({ status: 'ok' })),
  }),
  defineRoute('GET /ready', {
    summary: 'Whether to send this server new attempts: it is healthy, and is not stopping',
    permission: 'public',
    response: z.object({ status: z.string() }),
    async handle({ site, admission }) {
      if (admission.stopping) throw STOPPING_ERROR
      await getSettings(site)
      return { status: 'ready' }
    },
  }),
  defineRoute('GET /metrics', {
    summary: "Metrics in Prometheus's format, for callers on this machine only",
    permission: 'public',
    produces: 'text/plain',
    response: z.string(),
    handle({ request, metrics }) {
      if (isDirectLoopbackRequest(request)) return metrics.registry.metrics()
      throw new ServiceError('forbidden', "Metrics are given only on the server's own machine, at 127.0.0.1.")
    },
  }),
  defineRoute('GET /openapi.json', {
    summary: 'This description',
    permission: 'public',
    response: z.record(z.string(), z.unknown()),
    handle: ({ request }) => ({ ...request.server.swagger() }),
  }),
]

/** Defines a route's authorization, validation and OpenAPI entry from one declaration. */
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import { z } from 'zod'
import { getSecurityRequirements, type RouteActor, type RoutePermission } from './access.ts'
import { errorResponseSchema } from './errors.ts'
import type { Services } from './services.ts'

export interface RouteContext<RequestActor, Params, Query, Body, Headers> extends Services {
  readonly actor: RequestActor
  readonly params: Params
  readonly query: Query
  readonly body: Body
  readonly headers: Headers
  readonly request: FastifyRequest
  readonly reply: FastifyReply
}

interface Operation<P extends RoutePermission, Params, Query, Body, Headers, Result> {
  readonly summary: string
  readonly permission: P
  readonly params?: z.ZodType<Params>
  readonly query?: z.ZodType<Query>
  readonly headers?: z.ZodType<Headers>
  readonly body?: z.ZodType<Body>
  /** Media types of a binary request body, which the handler receives as bytes. Default: JSON. */
  readonly consumes?: readonly string[]
  /** Maximum body size in bytes, overriding the server's default. */
  readonly limit?: number
  /** Fields that this schema does not list are stripped. Without a schema, the response is an empty 204. */
  readonly response?: z.ZodType<Result>
  /** Media type of a response that is not JSON. */
  readonly produces?: string
  readonly status?: 201
  handle(
    context: RouteContext<RouteActor<P>, Params, Query, Body, Headers>,
  ): NoInfer<Result> | Promise<NoInfer<Result>>
}

const EMPTY_RESPONSE_SCHEMA = z.undefined().meta({ type: 'null', description: 'Done' })

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'

export type Route = (app: FastifyInstance, services: Services, tag: string) => void

export function defineRoute<const P extends RoutePermission, Params, Query, Body, Headers, Result>(
  methodAndPath: `${Method} /${string}`,
  operation: Operation<P, Params, Query, Body, Headers, Result>,
): Route {
  const [method, url] = methodAndPath.split(' ')
  const { summary, permission, params, query, headers, body, consumes, response, produces } = operation
  const status = operation.status ?? (response ? 200 : 204)
  const requestSchemas = Object.entries({ params, querystring: query, headers, body, consumes }).filter(
    ([, schema]) => schema,
  )
  const responseSchema = produces
    ? { content: { [produces]: { schema: response } } }
    : (response ?? EMPTY_RESPONSE_SCHEMA)
  return (app, services, tag) =>
    app.register(async (scope) => {
      if (consumes) {
        scope.removeAllContentTypeParsers()
        scope.addContentTypeParser([...consumes], { parseAs: 'buffer' }, (_, bytes, done) =>
          done(null, bytes),
        )
      }
      scope.route({
        method,
        url,
        bodyLimit: operation.limit,
        config: { permission },
        schema: {
          summary,
          tags: [tag],
          security: getSecurityRequirements(permission),
          'x-permission': permission,
          ...Object.fromEntries(requestSchemas),
          response: { [status]: responseSchema, default: errorResponseSchema },
        },
        async handler(request, reply) {
          const result = await operation.handle({
            ...services,
            actor: request.actor as RouteActor<P>,
            params: request.params as Params,
            query: request.query as Query,
            body: request.body as Body,
            headers: request.headers as Headers,
            request,
            reply,
          })
          if (produces) reply.type(`${produces}; charset=utf-8`)
          return reply.code(status).send(response && result)
        },
      })
    })
}

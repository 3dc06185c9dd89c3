/** Maps errors to `{ error, message }` responses. Messages of internal errors are logged and never sent. */
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify'
import { z } from 'zod'
import { CodeRequiredError, UsedInvitationError } from '../access-control/index.ts'
import { InputError, ServiceError, type ServiceErrorCode } from '../core/index.ts'

export const errorResponseSchema = z.object({
  error: z.string(),
  message: z.string(),
  retryAfter: z.number().optional(),
  code: z.number().optional().describe("In the recognition API, CompreFace's number for the error."),
  outcome: z.string().optional().describe('How a used invitation ended, or `code-required` for a sign-in.'),
  fields: z
    .record(z.string(), z.string())
    .optional()
    .describe('What is wrong with each invalid field, by its path.'),
})
export type ErrorResponse = z.infer<typeof errorResponseSchema>

export const NOT_FOUND_ERROR = new ServiceError(
  'not-found',
  'There is nothing at this address. /openapi.json lists the operations.',
)

export const STOPPING_ERROR = new ServiceError('unavailable', 'The server is stopping.')

const STATUS_BY_CODE: Record<ServiceErrorCode, number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  throttled: 429,
  unavailable: 503,
}

const createInvalidResponse = (message: string): [number, ErrorResponse] => [
  400,
  { error: 'invalid', message },
]

function createValidationResponse(
  validation: NonNullable<FastifyError['validation']>,
): [number, ErrorResponse] {
  const issues = validation
    .slice(0, 5)
    .map(({ instancePath, message = 'Invalid' }) => [instancePath.slice(1).replaceAll('/', '.'), message])
  const message = issues.map(([field, problem]) => (field ? `${field}: ${problem}` : problem)).join('; ')
  return [400, { error: 'invalid', message, fields: Object.fromEntries(issues) }]
}

function createErrorResponse(error: Error, request: FastifyRequest): [status: number, ErrorResponse] {
  if (error instanceof ServiceError)
    return [
      STATUS_BY_CODE[error.code],
      {
        error: error.code,
        message: error.message,
        retryAfter: error.retryAfter,
        outcome:
          error instanceof UsedInvitationError || error instanceof CodeRequiredError
            ? error.outcome
            : undefined,
      },
    ]
  if (error instanceof InputError) return createInvalidResponse(error.message)
  const { validation, statusCode = 500 } = error as FastifyError
  if (validation) return createValidationResponse(validation)
  if (statusCode === 413) {
    const message = `That is too large. Send at most ${Math.floor(request.routeOptions.bodyLimit / 1024)} kB.`
    return [413, { error: 'too-large', message }]
  }
  if (statusCode >= 400 && statusCode < 500) return [statusCode, createInvalidResponse(error.message)[1]]
  return [500, { error: 'internal', message: 'The server could not do that. Its log says why.' }]
}

/** `fields` are added to the response. */
export function sendError(
  error: Error,
  request: FastifyRequest,
  reply: FastifyReply,
  fields?: Partial<ErrorResponse>,
): void {
  const [status, response] = createErrorResponse(error, request)
  // Log the route pattern only. The URL, headers and body may contain names and secrets.
  if (status >= 500 && error !== STOPPING_ERROR)
    request.log.error(
      { route: `${request.method} ${request.routeOptions.url}`, stack: error.stack },
      'Request failed',
    )
  if (response.retryAfter !== undefined) reply.header('retry-after', Math.ceil(response.retryAfter))
  if (status === 401) reply.header('www-authenticate', 'Bearer')
  void reply
    .code(status)
    .type('application/json')
    .removeHeader('content-disposition')
    .send({ ...response, ...fields })
}

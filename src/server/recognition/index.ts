/** The recognition API: CompreFace's REST API over the site's collections. */
import multipart from '@fastify/multipart'
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify'
import { toCollectionStore } from '../../access-control/index.ts'
import { CollectionError } from '../../collections/index.ts'
import { sendError } from '../errors.ts'
import type { Route } from '../route.ts'
import { createExampleRoutes, createSubjectRoutes } from './collection-routes.ts'
import { registerLimits } from './limits.ts'
import { createEmbeddingRoutes, createImageRoutes } from './matching-routes.ts'
import { MAX_IMAGE_BYTES } from './schemas.ts'
import { RecognitionService } from './service.ts'

const REFRESH_INTERVAL_MS = 10_000
/** CompreFace's codes for an invalid parameter, and for an error that has no code of its own. */
const ERROR_CODES = { validation: 26, other: 0 }
const MESSAGE_BY_ERROR_CODE = new Map([
  ['FST_REQ_FILE_TOO_LARGE', `That image is too large. Send at most ${MAX_IMAGE_BYTES / 2 ** 20} MB.`],
  [
    'FST_ERR_CTP_INVALID_MEDIA_TYPE',
    'The Content-Type is not supported. Send application/json, or an image in a multipart form, as with curl -F file=@photo.jpg.',
  ],
])

function sendCompreFaceError(error: FastifyError, request: FastifyRequest, reply: FastifyReply): void {
  const code =
    error instanceof CollectionError
      ? error.compreFaceCode
      : ERROR_CODES[error.validation ? 'validation' : 'other']
  const message = MESSAGE_BY_ERROR_CODE.get(error.code)
  sendError(error, request, reply, { code, ...(message && { message }) })
}

/** CompreFace ignores a trailing slash. For DELETE it stays, so that an empty name does not erase every subject. */
export const removeTrailingSlash = ({ method, url = '' }: { method?: string; url?: string }): string =>
  method === 'DELETE' ? url : url.replace(/^(\/api\/v1\/[^?]*)\/(?=\?|$)/, '$1')

export const registerRecognitionApi: Route = (app, services, tag) =>
  app.register(async (scope) => {
    const service = new RecognitionService(toCollectionStore(services.site))
    const refreshIndexes = (): void => void service.refreshIndexes().catch(services.entry.onError)
    const timer = setInterval(refreshIndexes, REFRESH_INTERVAL_MS).unref()
    scope.addHook('onClose', () => {
      clearInterval(timer)
      return service.close()
    })
    scope.setErrorHandler(sendCompreFaceError)
    await registerLimits(scope)
    await scope.register(multipart, {
      attachFieldsToBody: 'keyValues',
      limits: { fileSize: MAX_IMAGE_BYTES, files: 2, fields: 8, fieldSize: 4096 },
    })
    // Clients declare a JSON body on DELETE, and send none.
    scope.addHook('onRequest', async ({ method, headers }) => {
      if (method === 'DELETE') delete headers['content-type']
    })
    for (const createRoutes of [
      createSubjectRoutes,
      createExampleRoutes,
      createImageRoutes,
      createEmbeddingRoutes,
    ])
      for (const registerRoute of createRoutes(service)) registerRoute(scope, services, tag)
  })

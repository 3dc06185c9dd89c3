/** Serves the album page on loopback, to the one browser that opens its link. */
import { randomBytes, timingSafeEqual } from 'node:crypto'
import { basename, dirname, extname } from 'node:path'
import files from '@fastify/static'
import Fastify, { type FastifyInstance } from 'fastify'
import { validatorCompiler, type ZodTypeProvider } from 'fastify-type-provider-zod'
import { z } from 'zod'
import type { AlbumDecision, AlbumIndex } from '../album/index.ts'
import { ServiceError } from '../core/index.ts'
import { encodeJpeg, readPicture } from '../platform/node/index.ts'
import { getListeningUrl, resolveAddress } from './address.ts'
import { registerBrowserSecurity } from './browser-security.ts'
import { sendError } from './errors.ts'
import type { AlbumServer, AlbumServerOptions } from './lazy-start.ts'
import { listen } from './listen.ts'
import { registerPages } from './pages.ts'

const PAGE_SIZE = 120
const PREVIEW_QUALITY = 82
const VIDEO_TYPES: Record<string, string> = {
  '.webm': 'video/webm',
  '.mkv': 'video/webm',
  '.ogv': 'video/ogg',
}

const idSchema = z.coerce.number().int().positive()
const idsSchema = z
  .string()
  .transform((text) => text.split(','))
  .pipe(z.array(z.string().pipe(z.coerce.number<string>().int().positive())))
const pageSchema = z.object({ offset: z.coerce.number().int().nonnegative().default(0) })
const params = z.object({ id: idSchema })

const createSecret = (): string => randomBytes(32).toString('base64url')

function isSecret(expected: string | undefined, actual: unknown): boolean {
  if (expected === undefined || typeof actual !== 'string') return false
  const [a, b] = [Buffer.from(expected), Buffer.from(actual)]
  return a.length === b.length && timingSafeEqual(a, b)
}

async function readPage<Item>(
  offset: number,
  list: (page: { offset: number; limit: number }) => Promise<Item[]>,
): Promise<{ items: Item[]; next?: number }> {
  const items = await list({ offset, limit: PAGE_SIZE + 1 })
  return { items: items.slice(0, PAGE_SIZE), next: items.length > PAGE_SIZE ? offset + PAGE_SIZE : undefined }
}

async function registerAlbumRoutes(instance: FastifyInstance, index: AlbumIndex): Promise<void> {
  const app = instance.withTypeProvider<ZodTypeProvider>()
  await app.register(files, { serve: false, cacheControl: false })
  const peopleSchema = pageSchema.extend({
    filter: z.enum(['named', 'unnamed', 'hidden']).optional(),
    search: z.string().optional(),
    ids: idsSchema.optional(),
  })
  const facesSchema = pageSchema.extend({ source: z.union([z.enum(['ungrouped', 'dismissed']), idSchema]) })
  const previewSchema = z.object({ size: z.coerce.number().int().min(16).max(4096) })

  app.get('/summary', () => index.getSummary())
  app.get('/people', { schema: { querystring: peopleSchema } }, ({ query }) =>
    readPage(query.offset, (page) => index.listPeople({ ...query, ...page })),
  )
  app.get('/faces', { schema: { querystring: facesSchema } }, ({ query }) =>
    readPage(query.offset, (page) => index.listFaces(query.source, page)),
  )
  app.get('/files', { schema: { querystring: pageSchema.extend({ people: idsSchema }) } }, ({ query }) =>
    readPage(query.offset, (page) => index.listFiles(query.people, page)),
  )
  app.get('/suggestions', () => index.listSuggestions({ limit: PAGE_SIZE }))
  app.get('/faces/:id/thumbnail', { schema: { params } }, async (request, reply) => {
    const jpeg = await index.getThumbnail(request.params.id)
    return reply.type('image/jpeg').send(jpeg)
  })
  app.get(
    '/files/:id/preview',
    { schema: { params, querystring: previewSchema } },
    async (request, reply) => {
      const { file } = await index.getFile(request.params.id)
      const jpeg = await encodeJpeg(await readPicture(file, { maxSide: request.query.size }), PREVIEW_QUALITY)
      return reply.type('image/jpeg').send(jpeg)
    },
  )
  app.get('/files/:id/video', { schema: { params } }, async (request, reply) => {
    const { file, isVideo } = await index.getFile(request.params.id)
    if (!isVideo) throw new ServiceError('not-found', 'This file is not a video.')
    reply.type(VIDEO_TYPES[extname(file).toLowerCase()] ?? 'video/mp4')
    return reply.sendFile(basename(file), dirname(file), { contentType: false })
  })
  app.post('/decisions', ({ body }) => index.decide(body as AlbumDecision))
  app.post('/undo', async () => ({ description: await index.undo() }))
  app.delete('/people/:id', { schema: { params } }, (request) => index.forget(request.params.id))
}

export async function createAlbumServer(
  index: AlbumIndex,
  { port = 0 }: AlbumServerOptions,
): Promise<AlbumServer> {
  const address = resolveAddress({ port })
  const linkToken = createSecret()
  let session: string | undefined
  const app = Fastify({
    frameworkErrors: sendError,
    forceCloseConnections: true,
    logger: { level: 'warn', stream: process.stderr },
  })
  app.setValidatorCompiler(validatorCompiler)
  app.setErrorHandler(sendError)
  await registerBrowserSecurity(app, address)
  app.post<{ Body?: { token?: unknown } }>('/api/album/session', ({ body }) => {
    if (session === undefined && isSecret(linkToken, body?.token))
      return { session: (session = createSecret()) }
    throw new ServiceError(
      'unauthenticated',
      'This link has been used. Restart facespace album --serve for a new one.',
    )
  })
  await app.register(
    async (api) => {
      // Not a cookie, which the browser would also send to every other port of this host. Images cannot send a header.
      api.addHook<{ Querystring: { session?: unknown } }>('onRequest', async ({ headers, query, method }) => {
        const secret = headers.authorization?.replace(/^Bearer /, '') ?? (method === 'GET' && query.session)
        if (!isSecret(session, secret))
          throw new ServiceError('unauthenticated', 'Open the link that facespace album --serve printed.')
      })
      await registerAlbumRoutes(api, index)
    },
    { prefix: '/api/album' },
  )
  app.get('/', (_, reply) => reply.redirect('/album/'))
  await app.register(registerPages)
  const boundPort = await listen(app, address)
  return {
    url: `${getListeningUrl(address, boundPort)}/album/#token=${linkToken}`,
    port: boundPort,
    close: () => app.close(),
  }
}

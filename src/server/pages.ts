/** Serves the web app's static files and the explorer's networks. They contain no site data and need no authentication. */
import { basename, dirname, extname } from 'node:path'
import files from '@fastify/static'
import type { FastifyInstance } from 'fastify'
import { getPackagePath } from '../platform/node/index.ts'
import { listExplorerNetworkFiles } from '../workflows/index.ts'
import { NOT_FOUND_ERROR } from './errors.ts'

const CONTENT_TYPES: Record<string, string> = {
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.md': 'text/plain; charset=utf-8',
  '.txt': 'text/plain; charset=utf-8',
}

export async function registerPages(app: FastifyInstance): Promise<void> {
  app.addHook('onRoute', (route) => {
    route.config = { ...route.config, permission: 'public' }
  })
  // Browsers may cache a file but must revalidate it, because an upgrade may replace it.
  app.addHook('onRequest', async (_, reply) => void reply.header('cache-control', 'no-cache'))
  await app.register(files, {
    root: getPackagePath('dist/web'),
    redirect: true,
    dotfiles: 'ignore',
    cacheControl: false,
  })
  app.get<{ Params: { name: string } }>(
    '/facespace/:name',
    { schema: { hide: true } },
    ({ params }, reply) => {
      // The list is read on each request, so a network that is installed later is served too.
      const file = listExplorerNetworkFiles().get(params.name)
      if (!file) throw NOT_FOUND_ERROR
      reply.type(CONTENT_TYPES[extname(params.name)] ?? 'application/octet-stream')
      if ('content' in file) return reply.send(file.content)
      if (file.path.endsWith('.gz')) reply.header('content-encoding', 'gzip')
      return reply.sendFile(basename(file.path), dirname(file.path), {
        contentType: false,
        acceptRanges: false,
      })
    },
  )
}

import { join } from 'node:path'
import cookie from '@fastify/cookie'
import files from '@fastify/static'
import { InputError, listNetworks } from 'facespace'
import Fastify from 'fastify'
import { signIn, signUp } from './accounts.ts'

const SESSION_MS = 60 * 60_000
const ATTEMPT_SCHEMA = {
  type: 'object',
  required: ['name', 'frames'],
  properties: {
    name: { type: 'string', maxLength: 64, pattern: '\\S' },
    frames: { type: 'array', minItems: 3, maxItems: 5, items: { type: 'string' } },
  },
}

if (!listNetworks().some(({ name, status }) => name === 'minifasnet' && status === 'installed'))
  throw new Error('The liveness network minifasnet is not installed. Run: npx facespace models install')

const namesBySession: Map<string, string> = new Map()
const app = Fastify({ bodyLimit: 2_000_000 })
await app.register(cookie)
await app.register(files, { root: join(import.meta.dirname, 'dist') })

// Cross-origin isolation lets the page run its detector on several threads.
app.addHook('onSend', async (_, reply) => {
  reply.headers({
    'cross-origin-opener-policy': 'same-origin',
    'cross-origin-embedder-policy': 'require-corp',
  })
})

for (const [path, decide] of Object.entries({ '/api/sign-up': signUp, '/api/sign-in': signIn })) {
  app.post<{ Body: { name: string; frames: string[] } }>(
    path,
    { schema: { body: ATTEMPT_SCHEMA } },
    async ({ body }, reply) => {
      const name = body.name.trim().normalize()
      try {
        await decide(
          name,
          body.frames.map((frame) => Buffer.from(frame, 'base64')),
        )
      } catch (error) {
        if (error instanceof InputError) return reply.code(403).send({ message: error.message })
        throw error
      }
      const session = crypto.randomUUID()
      namesBySession.set(session, name)
      setTimeout(() => namesBySession.delete(session), SESSION_MS).unref()
      return reply
        .setCookie('session', session, { httpOnly: true, sameSite: 'strict', secure: 'auto', path: '/' })
        .send({ name })
    },
  )
}

app.get('/api/me', async ({ cookies }, reply) => {
  const name = namesBySession.get(cookies.session ?? '')
  return name === undefined ? reply.code(401).send({ message: 'Sign in first.' }) : { name }
})

console.log(await app.listen({ host: '127.0.0.1', port: Number(process.env.PORT ?? 3000) }))

import type { AddressInfo } from 'node:net'
import type { FastifyInstance } from 'fastify'
import { InputError } from '../core/index.ts'
import type { ServerAddress } from './address.ts'

/** Resolves to the bound port. */
export async function listen(app: FastifyInstance, { host, port }: ServerAddress): Promise<number> {
  await app.ready()
  await app.listen({ host, port }).catch(({ code, message }: NodeJS.ErrnoException) => {
    const cause = code === 'EADDRINUSE' ? 'another program is using it' : message
    throw new InputError(`Cannot listen on ${host} port ${port}: ${cause}. Choose another --port or --host.`)
  })
  return (app.server.address() as AddressInfo).port
}

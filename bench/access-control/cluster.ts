/** `facespace serve` processes that share a PostgreSQL database and a Mosquitto broker, all on loopback. */
import { connectAsync, type MqttClient } from 'mqtt'
import { ServerProcess } from '../../scripts/drill/servers.ts'
import { createAccount } from '../../src/access-control/accounts/accounts.ts'
import type { Site } from '../../src/access-control/context.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { noMosquitto, startMosquitto } from '../../test/support/mosquitto.ts'
import { postgresBinDirectory, startPostgres } from '../../test/support/postgres.ts'
import { getScratchPath, MissingDependencyError } from '../harness.ts'
import { ACCOUNT } from './server-process.ts'

export interface Cluster extends AsyncDisposable {
  readonly site: Site
  readonly brokerUrl: string
  readonly client: MqttClient
  /** Starts another server. The first one that finds a device or a schedule becomes the leader. */
  addServer(): Promise<ServerProcess>
}

export async function startCluster(): Promise<Cluster> {
  if (noMosquitto || !postgresBinDirectory)
    throw new MissingDependencyError('Install Mosquitto and PostgreSQL.')
  await using stack = new AsyncDisposableStack()
  const broker = stack.adopt(await startMosquitto(), ({ close }) => close())
  const postgres = stack.adopt(await startPostgres(), ({ stop }) => stop())
  const [data, database] = [getScratchPath(crypto.randomUUID()), await postgres.newDatabase()]
  const site = stack.use(await openSite({ data, database }))
  await createAccount(site, { kind: 'system' }, { ...ACCOUNT, role: 'administrator' })
  const client = stack.adopt(await connectAsync(broker.url, { protocolVersion: 5 }), (connection) =>
    connection.endAsync(true),
  )
  const resources = stack.move()
  return {
    site,
    client,
    brokerUrl: broker.url,
    async addServer() {
      const server = resources.adopt(
        new ServerProcess('serve', ['--data', data, '--database', database]),
        (child) => child.kill(),
      )
      await server.start()
      return server
    },
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  }
}

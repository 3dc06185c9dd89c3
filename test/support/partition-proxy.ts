/** A TCP proxy on loopback that can break the network between a client and its servers. */
import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

/**
 * `reset` closes every connection. `stall` holds data in both directions and delivers it late, as TCP does across an
 * outage. `lose-responses` delivers requests, and closes the connection instead of answering.
 */
export type Partition = 'reset' | 'stall' | 'lose-responses'

export interface PartitionProxy extends AsyncDisposable {
  readonly url: string
  readonly partition?: Partition
  setPartition(partition: Partition | undefined): void
}

/**
 * `getTargetUrl` is called for each connection, and may return undefined while no server is up. `onResponse` is called
 * whenever a server's data is passed on.
 */
export async function startPartitionProxy(
  getTargetUrl: () => string | undefined,
  onResponse?: () => void,
): Promise<PartitionProxy> {
  const sockets = new Set<Socket>()
  let partition: Partition | undefined
  const server = createServer((client) => {
    const target = getTargetUrl()
    if (!target || partition === 'reset') return void client.destroy()
    const upstream = connect(Number(new URL(target).port), '127.0.0.1')
    for (const [source, destination] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(source)
      source.setNoDelay()
      source.on('data', (chunk) => {
        if (source === upstream && partition === 'lose-responses') return void client.destroy()
        if (source === upstream) onResponse?.()
        destination.write(chunk)
      })
      source.on('error', () => {})
      source.on('close', () => {
        sockets.delete(source)
        destination.destroySoon()
      })
      if (partition === 'stall') source.pause()
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  function setPartition(next: Partition | undefined): void {
    partition = next
    for (const socket of sockets)
      socket[next === 'reset' ? 'destroy' : next === 'stall' ? 'pause' : 'resume']()
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    get partition() {
      return partition
    },
    setPartition,
    async [Symbol.asyncDispose]() {
      setPartition('reset')
      await server[Symbol.asyncDispose]()
    },
  }
}

import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import PostalMime, { type Email } from 'postal-mime'
import { SMTPServer, type SMTPServerOptions } from 'smtp-server'

/**
 * Starts an SMTP server on loopback. `messages` holds what it accepted, parsed, each with its envelope's `recipients`.
 * `rejections` maps an address to the reply code that it gets. `settings` is the body for `PUT /api/mail`.
 */
export async function startMailServer(options: SMTPServerOptions = {}) {
  const messages: (Email & { recipients: string[]; secure: boolean; user: unknown })[] = []
  const rejections = new Map<string, number>()
  const server = new SMTPServer({
    authOptional: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    disabledCommands: options.cert ? [] : ['STARTTLS'],
    onRcptTo({ address }, _, callback) {
      const responseCode = rejections.get(address)
      callback(responseCode ? Object.assign(new Error('Mailbox unavailable'), { responseCode }) : null)
    },
    async onData(stream, { envelope, secure, user }, callback) {
      const recipients = envelope.rcptTo.map(({ address }) => address)
      const message = await PostalMime.parse(Buffer.concat(await stream.toArray()))
      messages.push({ ...message, recipients, secure, user })
      callback()
    },
    ...options,
  })
  // A client that rejects the certificate resets the connection.
  server.on('error', () => {})
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.server.address() as AddressInfo
  return {
    messages,
    rejections,
    settings: { host: '127.0.0.1', port, security: 'none', from: 'doors@example.org' },
    [Symbol.asyncDispose]: () => new Promise<void>((resolve) => server.close(resolve)),
  }
}

/** Returns the link in a message's text, and the secret in its fragment. */
export function parseLink({ text = '' }: Email) {
  const [url, secret] = /https?:\S+#(\S+)/.exec(text)!
  return { url, secret }
}

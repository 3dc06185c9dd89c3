import type { SmtpConfig } from './schemas.ts'

/** A plain-text message to one recipient. */
export interface MailMessage {
  readonly to: string
  readonly subject: string
  readonly text: string
}

export interface SmtpFailure {
  readonly error: string
  /** Whether the server rejected this recipient or message, so that a retry would fail too. */
  readonly isPermanent: boolean
}

/** A connection pool. Its methods resolve to undefined on success, and never reject. */
export interface SmtpClient extends Disposable {
  /** Connects, negotiates TLS and authenticates. */
  verify(): Promise<SmtpFailure | undefined>
  /** `id` becomes the Message-ID, by which a mailbox can discard a repeated delivery. */
  send(id: string, message: MailMessage, signal?: AbortSignal): Promise<SmtpFailure | undefined>
}

const MAX_CONNECTIONS = 3
const CONNECTION_TIMEOUT_MS = 10_000
const SOCKET_TIMEOUT_MS = 30_000

const toFailure = ({
  message,
  permanent,
  command,
}: Error & { permanent?: boolean; command?: string }): SmtpFailure => ({
  error: message
    .replace(/\p{Cc}+/gu, ' ')
    .trim()
    .slice(0, 300)
    .toWellFormed(),
  // A rejected login or sender is a configuration error, which an administrator can correct.
  isPermanent: permanent === true && (command === 'RCPT TO' || command === 'DATA'),
})

export async function createSmtpClient(config: SmtpConfig, senderName: string): Promise<SmtpClient> {
  const { createTransport } = await import('nodemailer')
  const { host, port, security, username, password, from, ca } = config
  const transport = createTransport({
    pool: true,
    maxConnections: MAX_CONNECTIONS,
    maxRequeues: 0,
    host,
    port,
    secure: security === 'tls',
    requireTLS: security === 'starttls',
    ignoreTLS: security === 'none',
    tls: ca ? { ca } : undefined,
    auth: username ? { user: username, pass: password } : undefined,
    dnsTimeout: CONNECTION_TIMEOUT_MS,
    connectionTimeout: CONNECTION_TIMEOUT_MS,
    greetingTimeout: CONNECTION_TIMEOUT_MS,
    socketTimeout: SOCKET_TIMEOUT_MS,
    disableFileAccess: true,
    disableUrlAccess: true,
  })
  return {
    verify: () => transport.verify().then(() => undefined, toFailure),
    send: (id, { to, subject, text }, signal) =>
      transport
        .sendMail({
          messageId: `<${id}@${from.split('@')[1]}>`,
          from: { name: senderName, address: from },
          to: { name: '', address: to },
          headers: { 'Auto-Submitted': 'auto-generated' },
          subject,
          text,
          signal,
        })
        .then(() => undefined, toFailure),
    [Symbol.dispose]: () => transport.close({ force: true }),
  }
}

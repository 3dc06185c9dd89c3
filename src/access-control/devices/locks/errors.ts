/** An error whose message is safe to log. Other errors' messages may contain a URL, and so a password. */
export class LockError extends Error {}

export function formatLockError(error: unknown): string {
  if (error instanceof LockError) return error.message
  const code = (error as { code?: unknown } | undefined)?.code
  const codeSuffix = typeof code === 'string' && /^[A-Z\d_]+$/.test(code) ? ` (${code})` : ''
  return `The connection failed${codeSuffix}. Check the device's address, certificate and network.`
}

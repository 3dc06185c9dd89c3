import type { CookieSerializeOptions } from '@fastify/cookie'
import type { Account, NewSession } from '../access-control/index.ts'
import { getSessionCookieName } from './access.ts'
import type { ServerAddress } from './address.ts'
import type { RouteContext } from './route.ts'

type CookieContext = Pick<
  RouteContext<unknown, unknown, unknown, unknown, unknown>,
  'address' | 'request' | 'reply'
>

export const getCookieOptions = ({ secure }: ServerAddress): CookieSerializeOptions => ({
  path: '/',
  httpOnly: true,
  sameSite: 'strict',
  secure,
})

/** The authorization hook has already verified that the cookie is present. */
export const getSessionSecret = ({ address, request }: CookieContext): string =>
  request.cookies[getSessionCookieName(address)]!

/** Returns the session's account. */
export function setSessionCookie(
  { address, reply }: CookieContext,
  { secret, account }: NewSession,
): Account {
  reply.setCookie(getSessionCookieName(address), secret, getCookieOptions(address))
  return account
}

import { z } from 'zod'
import {
  accountChangeSchema,
  accountSchema,
  createAccount,
  deleteAccount,
  getAccount,
  listAccounts,
  newAccountSchema,
  updateAccount,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'
import { idParamsSchema } from './params.ts'

export const accountRoutes: Route[] = [
  defineRoute('GET /api/accounts', {
    summary: 'List accounts',
    permission: 'accounts:manage',
    response: z.object({ items: z.array(accountSchema) }),
    handle: ({ site, actor }) => listAccounts(site, actor),
  }),
  defineRoute('POST /api/accounts', {
    summary: 'Add an account',
    permission: 'accounts:manage',
    body: newAccountSchema,
    status: 201,
    response: accountSchema,
    handle: ({ site, actor, body }) => createAccount(site, actor, body),
  }),
  defineRoute('GET /api/accounts/:id', {
    summary: 'Read an account',
    permission: 'accounts:manage',
    params: idParamsSchema,
    response: accountSchema,
    handle: ({ site, actor, params }) => getAccount(site, actor, params.id),
  }),
  defineRoute('PATCH /api/accounts/:id', {
    summary: "Change an account's role or password, remove its authenticator, or disable it",
    permission: 'accounts:manage',
    params: idParamsSchema,
    body: accountChangeSchema,
    response: accountSchema,
    handle: ({ site, actor, params, body }) => updateAccount(site, actor, params.id, body),
  }),
  defineRoute('DELETE /api/accounts/:id', {
    summary: 'Delete an account',
    permission: 'accounts:manage',
    params: idParamsSchema,
    handle: ({ site, actor, params }) => deleteAccount(site, actor, params.id),
  }),
]

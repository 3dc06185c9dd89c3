import {
  createGroup,
  deleteGroup,
  groupChangeSchema,
  groupInputSchema,
  groupListSchema,
  groupSchema,
  listGroups,
  readGroup,
  updateGroup,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'
import { idParamsSchema } from './params.ts'

export const groupRoutes: Route[] = [
  defineRoute('GET /api/groups', {
    summary: 'List groups',
    permission: 'groups:read',
    response: groupListSchema,
    handle: ({ site }) => listGroups(site),
  }),
  defineRoute('POST /api/groups', {
    summary: 'Add a group',
    permission: 'groups:write',
    body: groupInputSchema,
    status: 201,
    response: groupSchema,
    handle: ({ site, actor, body }) => createGroup(site, actor, body),
  }),
  defineRoute('GET /api/groups/:id', {
    summary: 'Read a group',
    permission: 'groups:read',
    params: idParamsSchema,
    response: groupSchema,
    handle: ({ site, params }) => readGroup(site.db, params.id),
  }),
  defineRoute('PATCH /api/groups/:id', {
    summary: 'Rename a group, or let operators issue visitor passes for it',
    permission: 'groups:write',
    params: idParamsSchema,
    body: groupChangeSchema,
    response: groupSchema,
    handle: ({ site, actor, params, body }) => updateGroup(site, actor, params.id, body),
  }),
  defineRoute('DELETE /api/groups/:id', {
    summary: 'Delete a group that no rule names',
    permission: 'groups:write',
    params: idParamsSchema,
    handle: ({ site, actor, params }) => deleteGroup(site, actor, params.id),
  }),
]

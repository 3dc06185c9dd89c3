import {
  createDoorGroup,
  deleteDoorGroup,
  doorGroupChangeSchema,
  doorGroupInputSchema,
  doorGroupListSchema,
  doorGroupSchema,
  getDoorGroup,
  listDoorGroups,
  updateDoorGroup,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'
import { idParamsSchema } from './params.ts'

const writeOptions = { permission: 'doors:write', limit: 2 * 2 ** 20, response: doorGroupSchema } as const

export const doorGroupRoutes: Route[] = [
  defineRoute('GET /api/door-groups', {
    summary: 'List door groups',
    permission: 'doors:read',
    response: doorGroupListSchema,
    handle: ({ site }) => listDoorGroups(site),
  }),
  defineRoute('POST /api/door-groups', {
    ...writeOptions,
    summary: 'Add a door group, whose rules apply at each of its doors',
    body: doorGroupInputSchema,
    status: 201,
    handle: ({ site, actor, body }) => createDoorGroup(site, actor, body),
  }),
  defineRoute('GET /api/door-groups/:id', {
    summary: 'Read a door group',
    permission: 'doors:read',
    params: idParamsSchema,
    response: doorGroupSchema,
    handle: ({ site, params }) => getDoorGroup(site, params.id),
  }),
  defineRoute('PATCH /api/door-groups/:id', {
    ...writeOptions,
    summary: "Change a door group's name, doors or rules",
    params: idParamsSchema,
    body: doorGroupChangeSchema,
    handle: ({ site, actor, params, body }) => updateDoorGroup(site, actor, params.id, body),
  }),
  defineRoute('DELETE /api/door-groups/:id', {
    summary: 'Delete a door group with its rules. Its doors remain',
    permission: 'doors:write',
    params: idParamsSchema,
    handle: ({ site, actor, params }) => deleteDoorGroup(site, actor, params.id),
  }),
]

import { z } from 'zod'
import {
  apiKeySchema,
  collectionSchema,
  createApiKey,
  createdApiKeySchema,
  deleteCollection,
  listApiKeys,
  listCollections,
  newApiKeySchema,
  revokeApiKey,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'
import { idParamsSchema } from './params.ts'

export const apiKeyRoutes: Route[] = [
  defineRoute('GET /api/api-keys', {
    summary: 'List API keys',
    permission: 'api-keys:manage',
    response: z.object({ items: z.array(apiKeySchema) }),
    handle: ({ site, actor }) => listApiKeys(site, actor),
  }),
  defineRoute('POST /api/api-keys', {
    summary: 'Create an API key for a role or for a collection',
    permission: 'api-keys:manage',
    body: newApiKeySchema,
    status: 201,
    response: createdApiKeySchema,
    handle: ({ site, actor, body }) => createApiKey(site, actor, body),
  }),
  defineRoute('DELETE /api/api-keys/:id', {
    summary: 'Revoke an API key',
    permission: 'api-keys:manage',
    params: idParamsSchema,
    handle: ({ site, actor, params }) => revokeApiKey(site, actor, params.id),
  }),
  defineRoute('GET /api/collections', {
    summary: "List the recognition API's collections",
    permission: 'api-keys:manage',
    response: z.object({ items: z.array(collectionSchema) }),
    handle: ({ site, actor }) => listCollections(site, actor),
  }),
  defineRoute('DELETE /api/collections/:id', {
    summary: 'Delete a collection, with its subjects and keys',
    permission: 'api-keys:manage',
    params: idParamsSchema,
    handle: ({ site, actor, params }) => deleteCollection(site, actor, params.id),
  }),
]

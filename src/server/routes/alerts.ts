import {
  addAlertDestination,
  alertTestSchema,
  destinationInputSchema,
  destinationListSchema,
  destinationSchema,
  listAlertDestinations,
  removeAlertDestination,
  testAlertDestination,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'
import { idParamsSchema } from './params.ts'

const permission = 'integrations:manage'

export const alertRoutes: Route[] = [
  defineRoute('GET /api/alert-destinations', {
    summary: 'List the webhooks and e-mail addresses that receive alerts',
    permission,
    response: destinationListSchema,
    handle: ({ site, actor }) => listAlertDestinations(site, actor),
  }),
  defineRoute('POST /api/alert-destinations', {
    summary: 'Add a webhook or an e-mail address',
    permission,
    body: destinationInputSchema,
    status: 201,
    response: destinationSchema,
    handle: ({ site, actor, body }) => addAlertDestination(site, actor, body),
  }),
  defineRoute('DELETE /api/alert-destinations/:id', {
    summary: 'Remove a destination, with its undelivered alerts',
    permission,
    params: idParamsSchema,
    handle: ({ site, actor, params }) => removeAlertDestination(site, actor, params.id),
  }),
  defineRoute('POST /api/alert-destinations/:id/test', {
    summary: 'Send a test alert',
    permission,
    params: idParamsSchema,
    response: alertTestSchema,
    handle: ({ site, actor, params }) => testAlertDestination(site, actor, params.id),
  }),
]

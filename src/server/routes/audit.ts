import type { Readable } from 'node:stream'
import { z } from 'zod'
import {
  auditDoorSchema,
  auditFilterSchema,
  auditPageSchema,
  auditQuerySchema,
  auditVerificationSchema,
  exportAudit,
  listAuditDoors,
  listAuditKinds,
  listPeople,
  pageQuerySchema,
  personSchema,
  searchAudit,
  verifyAudit,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'

export const auditRoutes: Route[] = [
  defineRoute('GET /api/audit', {
    summary: 'Search the log, or follow it',
    permission: 'audit:read',
    query: auditQuerySchema,
    response: auditPageSchema,
    handle: ({ site, actor, query }) => searchAudit(site, actor, query),
  }),
  defineRoute('GET /api/audit/kinds', {
    summary: 'The kinds of event that the log holds',
    permission: 'audit:read',
    response: z.object({ items: z.array(z.string()) }),
    handle: async ({ site }) => ({ items: await listAuditKinds(site.db) }),
  }),
  defineRoute('GET /api/audit/doors', {
    summary: 'The doors that the log can name, including deleted ones',
    permission: 'audit:read',
    response: z.object({ items: z.array(auditDoorSchema) }),
    handle: async ({ site }) => ({ items: await listAuditDoors(site.db) }),
  }),
  defineRoute('GET /api/audit/people', {
    summary: 'Find whom to search the log for. It tells no more of them than the log and the doors do',
    permission: 'audit:read',
    query: pageQuerySchema.pick({ search: true, limit: true }).required({ search: true }),
    response: z.object({ items: z.array(personSchema.pick({ id: true, name: true, reference: true })) }),
    handle: ({ site, query }) => listPeople(site, query),
  }),
  defineRoute('GET /api/audit/export', {
    summary: 'The matching events as CSV',
    permission: 'audit:read',
    query: auditFilterSchema,
    produces: 'text/csv',
    response: z.any().meta({ type: 'string' }) as z.ZodType<Readable>,
    handle({ site, actor, query, reply }) {
      reply.header('content-disposition', 'attachment; filename="audit.csv"')
      return exportAudit(site, actor, query)
    },
  }),
  defineRoute('GET /api/audit/verify', {
    summary: 'Check that the log has not been altered',
    permission: 'audit:read',
    response: auditVerificationSchema,
    handle: ({ site }) => verifyAudit(site),
  }),
]

import { z } from 'zod'
import {
  addHoliday,
  dateSchema,
  getSettings,
  holidayInputSchema,
  holidayListSchema,
  listHolidays,
  lockdownSchema,
  removeHoliday,
  setLockdown,
  settingsChangeSchema,
  settingsSchema,
  updateSettings,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'

export const siteRoutes: Route[] = [
  defineRoute('GET /api/settings', {
    summary: "The site's name, time zone, retention period and lockdown",
    permission: 'settings:read',
    response: settingsSchema,
    handle: ({ site }) => getSettings(site),
  }),
  defineRoute('PATCH /api/settings', {
    summary: "Change the site's settings",
    permission: 'settings:write',
    body: settingsChangeSchema,
    response: settingsSchema,
    handle: ({ site, actor, body }) => updateSettings(site, actor, body),
  }),
  defineRoute('GET /api/lockdown', {
    summary: 'Whether the whole site is locked down',
    permission: 'settings:read',
    response: lockdownSchema,
    handle: ({ site }) => getSettings(site),
  }),
  defineRoute('PUT /api/lockdown', {
    summary: 'Shut every door to everyone, or, as an administrator, lift that',
    permission: 'lockdown:start',
    body: lockdownSchema,
    response: lockdownSchema,
    handle: ({ site, actor, body, notifyDoorsChanged }) =>
      setLockdown(site, actor, body).finally(notifyDoorsChanged),
  }),
  defineRoute('GET /api/holidays', {
    summary: 'List holidays',
    permission: 'doors:read',
    response: holidayListSchema,
    handle: ({ site }) => listHolidays(site),
  }),
  defineRoute('POST /api/holidays', {
    summary: 'Add a holiday, or a closure of several days',
    permission: 'doors:write',
    body: holidayInputSchema,
    status: 201,
    response: holidayListSchema,
    handle: ({ site, actor, body }) => addHoliday(site, actor, body),
  }),
  defineRoute('DELETE /api/holidays/:date', {
    summary: 'Remove a holiday, or every holiday from that date to `until`',
    permission: 'doors:write',
    params: z.object({ date: dateSchema }),
    query: holidayInputSchema.pick({ until: true }),
    handle: ({ site, actor, params, query }) => removeHoliday(site, actor, params.date, query.until),
  }),
]

import { registerRecognitionApi } from '../recognition/index.ts'
import type { Route } from '../route.ts'
import { accountRoutes } from './accounts.ts'
import { alertRoutes } from './alerts.ts'
import { apiKeyRoutes } from './api-keys.ts'
import { auditRoutes } from './audit.ts'
import { boardRoutes } from './board.ts'
import { controllerRoutes } from './controllers.ts'
import { deviceRoutes } from './devices.ts'
import { doorGroupRoutes } from './door-groups.ts'
import { doorRoutes } from './doors.ts'
import { enrollmentRoutes } from './enrollment.ts'
import { groupRoutes } from './groups.ts'
import { invitationRoutes } from './invitation.ts'
import { kioskRoutes } from './kiosk.ts'
import { mailRoutes } from './mail.ts'
import { oidcRoutes } from './oidc.ts'
import { peopleRoutes } from './people.ts'
import { selfServiceRoutes } from './self-service.ts'
import { serverRoutes } from './server.ts'
import { sessionRoutes } from './session.ts'
import { siteRoutes } from './site.ts'

export const ROUTES_BY_TAG: Record<string, readonly Route[]> = {
  server: serverRoutes,
  session: sessionRoutes,
  accounts: accountRoutes,
  'api-keys': apiKeyRoutes,
  recognition: [registerRecognitionApi],
  oidc: oidcRoutes,
  site: siteRoutes,
  mail: mailRoutes,
  groups: groupRoutes,
  people: peopleRoutes,
  enrolment: enrollmentRoutes,
  invitation: invitationRoutes,
  'self-service': selfServiceRoutes,
  doors: doorRoutes,
  devices: deviceRoutes,
  board: boardRoutes,
  alerts: alertRoutes,
  'door-groups': doorGroupRoutes,
  kiosk: kioskRoutes,
  controllers: controllerRoutes,
  audit: auditRoutes,
}

/** What `facespace controller` serves. */
export const CONTROLLER_ROUTES_BY_TAG: typeof ROUTES_BY_TAG = { server: serverRoutes, kiosk: kioskRoutes }

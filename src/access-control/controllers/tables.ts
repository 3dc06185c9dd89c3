/** What a controller holds of each table, and what it reports back. */
import { TABLE_KEYS } from '../backup/copy.ts'
import { getDeviceAssociatedData } from '../devices/inputs/devices.ts'
import { getTemplateAssociatedData } from '../faces/templates.ts'
import { getLockAssociatedData } from '../policy/doors.ts'
import type { Tables } from '../storage/schema.ts'

export type Row = Record<string, unknown>
/** Rows by the name of their table. */
export type RowSets = Record<string, Row[]>

export interface Replication<TableRow> {
  /**
   * Which rows are exchanged: all, or those whose `column` is the id of one of the controller's doors, of a device
   * or a door group of one, of a group with a rule there, or of a member of such a group.
   */
  readonly scope: 'site' | 'door' | 'device' | 'doorGroup' | 'group' | 'person'
  readonly column?: keyof TableRow & string
  /** Only rows with these values are sent. */
  readonly filter?: Partial<TableRow>
  /** Values that are sent in place of the stored ones. */
  readonly masked?: Partial<TableRow>
  /** The associated data of each column that is encrypted with the site's key. The controller uses its own key. */
  readonly encrypted?: { readonly [Column in keyof TableRow]?: (row: TableRow) => string }
  /** Columns that are never sent, because the replica has its own value. */
  readonly local?: readonly (keyof TableRow & string)[]
  /** Columns that the controller writes and uploads. The server's values only initialize a new row. */
  readonly reported?: readonly (keyof TableRow & string)[]
  /** Whether the controller creates the rows, so that none is sent to it. */
  readonly isUploadOnly?: boolean
}

/**
 * `server`: the table stays empty on a controller. `local`: a controller has rows of its own, and exchanges none.
 * Whole rows are sent, so a new column that is secret or personal must be listed as `masked` or `encrypted`.
 */
const TABLES: { readonly [Table in keyof Tables]: Replication<Tables[Table]> | 'server' | 'local' } = {
  migrations: 'local',
  site: { scope: 'site', local: ['keyCheck', 'revision', 'snapshotExpiresAt'] },
  accounts: 'server',
  sessions: 'server',
  links: 'server',
  people: {
    scope: 'person',
    column: 'id',
    masked: { reference: null, referenceKey: null, searchText: '', email: null, cardEnding: null },
  },
  groups: { scope: 'group', column: 'id' },
  groupAliases: 'server',
  memberships: { scope: 'person', column: 'personId' },
  restrictions: 'server',
  withdrawnCards: { scope: 'person', column: 'personId' },
  additionalCards: { scope: 'person', column: 'personId', masked: { ending: '' } },
  exemptions: { scope: 'person', column: 'personId', masked: { reason: 'other', note: null } },
  rosterBatches: 'server',
  rosterImports: 'server',
  erasedReferences: 'server',
  templates: {
    scope: 'person',
    column: 'personId',
    filter: { status: 'active' },
    encrypted: { sealed: getTemplateAssociatedData },
  },
  lookAlikes: { scope: 'person', column: 'personId' },
  doors: {
    scope: 'door',
    column: 'id',
    masked: { controllerId: null },
    encrypted: { lock: getLockAssociatedData },
    reported: ['lockFailure'],
  },
  rules: { scope: 'door', column: 'doorId' },
  doorGroups: { scope: 'doorGroup', column: 'id' },
  doorGroupMembers: { scope: 'door', column: 'doorId' },
  doorGroupRules: { scope: 'doorGroup', column: 'doorGroupId' },
  holidays: { scope: 'site' },
  kiosks: { scope: 'door', column: 'doorId', reported: ['lastSeenAt', 'cameraFailedAt'] },
  integrations: 'server',
  mailOutbox: 'server',
  apiKeys: 'server',
  collections: 'server',
  subjects: 'server',
  examples: 'server',
  devices: {
    scope: 'door',
    column: 'doorId',
    encrypted: { config: ({ id }) => getDeviceAssociatedData(id) },
  },
  doorSettings: { scope: 'door', column: 'doorId' },
  doorStates: {
    scope: 'door',
    column: 'doorId',
    isUploadOnly: true,
    reported: ['unlockedUntil', 'firstPersonAt', 'leaseUntil'],
  },
  deviceStates: {
    scope: 'device',
    column: 'deviceId',
    isUploadOnly: true,
    reported: ['active', 'changedAt', 'cause'],
  },
  deviceMessages: 'local',
  leases: 'local',
  /** The server's rows are made from the uploaded alarm events. */
  alarms: 'local',
  alertDestinations: 'server',
  alertDeliveries: 'server',
  controllers: 'server',
  controllerReceipts: 'server',
  controllerCommands: 'server',
  attempts: 'local',
  throttles: 'local',
  /** The outbox: its rows are uploaded as events, and then deleted. */
  audit: 'local',
  auditEnds: 'local',
}

/** The purposes of `computeMac` whose results are stored in replicated rows, so that a controller needs their keys. */
export const SHARED_MAC_PURPOSES: readonly string[] = ['card', 'pin']

export type ReplicatedTable = Replication<Row> & { readonly name: string }

export const REPLICATED_TABLES: readonly ReplicatedTable[] = Object.entries(TABLES).flatMap(([name, rule]) =>
  typeof rule === 'string' ? [] : [{ ...(rule as Replication<Row>), name }],
)

export const getKeyColumns = ({ name }: ReplicatedTable): string[] =>
  TABLE_KEYS[name as keyof typeof TABLE_KEYS]

/** Identifies `row` among the rows of all tables. */
export const getRowKey = (table: ReplicatedTable, row: Row): string =>
  JSON.stringify([table.name, ...getKeyColumns(table).map((column) => row[column])])

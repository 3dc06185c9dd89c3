/** The title of each kind of alarm. */
export const ALARM_TITLES = {
  'forced-open': 'Door forced open',
  'held-open': 'Door held open',
  lockdown: 'Lockdown',
  'lock-fault': 'Lock not working',
  'device-fault': 'Device not working',
  'kiosk-offline': 'Kiosk offline',
  'camera-fault': 'Camera not working',
  'controller-offline': 'Controller offline',
  'disk-low': 'Disk almost full',
  'certificate-expiring': 'Certificate expiring',
} as const

export type AlarmKind = keyof typeof ALARM_TITLES

export const ALARM_KINDS = Object.keys(ALARM_TITLES) as AlarmKind[]

/** These stay listed until staff acknowledge them. Any other alarm leaves the list when its condition ends. */
export const LATCHING_KINDS: readonly AlarmKind[] = ['forced-open', 'held-open']

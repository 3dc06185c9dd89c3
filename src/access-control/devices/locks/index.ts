export {
  type LockConfig,
  lockConfigSchema,
  type LockInput,
  type LockView,
  lockViewSchema,
  mergeStoredPassword,
  redactLockConfig,
} from './config.ts'
export { LockController } from './lock-controller.ts'
export {
  type DoorEvent,
  type DoorWithLock,
  UNLOCK_LIFETIME_MS,
  type UnlockCommand,
  type UnlockResult,
} from './unlock.ts'

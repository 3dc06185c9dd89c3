import { quote, ServiceError } from '../../core/index.ts'

const YES = /^(y|yes|true|t|1|x)$/i
const NO = /^(n|no|false|f|0)$/i
const ACTIVE_STATUS = /^(active|current|enabled|employed|enrolled|registered|live|valid)$/i
const INACTIVE_STATUS =
  /^(inactive|suspended|disabled|blocked|withdrawn|left|leaver|former|ended|expired|terminated|dismissed|resigned|retired|graduated|completed|alumni|excluded|cancell?ed|deceased)$/i

/** Returns whether `text`, in a column of `field`, means suspended. Undefined for an empty cell. */
export function parseSuspended(field: 'suspended' | 'active' | 'status', text?: string): boolean | undefined {
  if (!text) return undefined
  if (INACTIVE_STATUS.test(text)) return true
  if (ACTIVE_STATUS.test(text)) return false
  // Yes and no are ambiguous in a status column.
  if (field !== 'status' && (YES.test(text) || NO.test(text)))
    return YES.test(text) === (field === 'suspended')
  throw new ServiceError(
    'invalid',
    field === 'status'
      ? `Cannot tell whether the status ${quote(text)} lets this person in. Write active or inactive, or leave the column unused.`
      : `Cannot tell from ${quote(text)} whether this person is ${field}. Write yes or no.`,
  )
}

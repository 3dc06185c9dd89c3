import { ServiceError, type ServiceErrorCode } from '../core/index.ts'

/** The failures that CompreFace's clients tell apart, with its numeric codes. */
const FAILURES = {
  'no-face': ['invalid', 28],
  'several-faces': ['invalid', 31],
  'no-subject': ['not-found', 42],
  'subject-exists': ['invalid', 43],
  'no-example': ['not-found', 44],
} as const satisfies Record<string, [ServiceErrorCode, number]>

export class CollectionError extends ServiceError {
  readonly compreFaceCode: number

  constructor(failure: keyof typeof FAILURES, message: string) {
    super(FAILURES[failure][0], message)
    this.compreFaceCode = FAILURES[failure][1]
  }
}

/** The values that a door's `headTurns` may have. */
import { ServiceError } from '../../core/index.ts'
import { isLivenessInstalled } from '../../workflows/index.ts'
import type { DoorMode, HeadTurns } from '../storage/schema.ts'

export const getDefaultHeadTurns = (): HeadTurns => (isLivenessInstalled() ? 1 : 3)

/** Validates the `requested` value, and returns the value to store for a door in `mode`. */
export function resolveHeadTurns(mode: DoorMode, current: HeadTurns, requested?: HeadTurns): HeadTurns {
  if (mode === 'face-only') {
    if (requested === undefined || requested === 3) return 3
    throw new ServiceError(
      'invalid',
      `headTurns is ${requested}, but a face-only door has no second factor and needs 3.`,
    )
  }
  if (requested === 0 && current !== 0 && !isLivenessInstalled()) {
    throw new ServiceError(
      'invalid',
      'headTurns 0 needs passive liveness. Install it on the server with: facespace models install minifasnet',
    )
  }
  return requested ?? current
}

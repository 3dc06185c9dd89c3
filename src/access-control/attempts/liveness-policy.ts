import { getRequiredTurnCount, type LivenessEvidence, type LivenessRequirement } from '../../face/index.ts'

/**
 * Compares what an attempt showed with what the door requires when it decides, which may be more than when the
 * attempt began. A person who is exempt from head turns makes up for a weak passive result with their PIN.
 */
export function assessLiveness(
  evidence: LivenessEvidence | undefined,
  { headTurns, exempt }: LivenessRequirement,
): 'sufficient' | 'needs-pin' | 'insufficient' {
  if (!evidence) return 'insufficient'
  if (evidence.turnCount >= getRequiredTurnCount(evidence.passive, exempt ? 0 : headTurns))
    return 'sufficient'
  return exempt ? 'needs-pin' : 'insufficient'
}

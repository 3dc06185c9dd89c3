/** Instructions for a person in front of a camera. They do not apply to a photo that was already taken. */
import type { Pose, QualityProblem, QualityProblemCode } from './face.ts'
import { MAX_YAW } from './quality.ts'

const INSTRUCTIONS: Record<QualityProblemCode, string> = {
  'cut-off': 'Move towards the middle, or step back.',
  'too-small': 'Come closer, or use a larger picture.',
  blurred: 'Hold still, and check the focus and the lens.',
  'too-dark': 'Add light, or turn towards it.',
  'too-bright': 'Move out of direct light, or lower the exposure.',
  turned: 'Look straight at the camera.',
  unclear: 'Uncover it, and look at the camera.',
}

/** The description of `problem`, followed by how a person with this `pose` can correct it. */
export function getCameraAdvice({ code, advice }: QualityProblem, { yaw, pitch }: Pose): string {
  const isTipped = code === 'turned' && Math.abs(yaw) <= MAX_YAW
  const chinInstruction = `${pitch > 0 ? 'Lower' : 'Raise'} the chin, and look at the camera.`
  return `${advice} ${isTipped ? chinInstruction : INSTRUCTIONS[code]}`
}

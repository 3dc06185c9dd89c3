/**
 * Images with no detected face. They keep their indices in the splits, are never trained on, and count as
 * wrong.
 */
import { InputError } from '../core/index.ts'
import { toFaceSample } from '../face/index.ts'
import type { MethodName } from '../recognition/index.ts'
import type { Plan, Round } from './plan.ts'
import type { Trial } from './trials.ts'

/**
 * Removes from `plan` the images in which `method` has no face, and returns a failed trial for each test of
 * one.
 */
export function excludeUndetected(
  plan: Plan,
  method: MethodName,
): { plan: Plan; missed: Trial[]; sweepTestCount: number } {
  const isDetected = (index: number): boolean => !plan.faces[index].missedBy?.includes(method)
  const filterRound = (round: Round): Round => ({
    training() {
      const training = round.training().filter(isDetected)
      if (training.length > 0) return training
      throw new InputError(
        'No face was found in any training picture of a round. Add pictures with clear faces.',
      )
    },
    test: round.test.filter(isDetected),
    // Counting undetected impostors as rejected would understate the false accept rate.
    strangers: round.strangers.filter(isDetected),
  })
  const rounds = plan.rounds.map(filterRound)
  // Indices must not shift, so each undetected face gets a placeholder image that no round uses.
  const placeholder = toFaceSample(plan.faces[rounds[0].training()[0]])
  const faces = plan.faces.map((face, index) => (isDetected(index) ? face : { ...face, ...placeholder }))
  const missed = plan.rounds
    .flatMap(({ test }) => test.filter((index) => !isDetected(index)))
    .map((index): Trial => {
      const { name, label } = faces[index]
      const failure = { predicted: '', distance: Infinity, genuine: Infinity, rank: Infinity }
      return {
        index,
        name,
        label,
        ...failure,
        verdict: 'not-a-face',
        isImpostor: false,
        impostors: new Float32Array(),
      }
    })
  const sweepTestCount = plan.sweep.rounds.reduce((sum, { test }) => sum + test.length, 0)
  const sweep = { ...plan.sweep, rounds: plan.sweep.rounds.map(filterRound) }
  return { plan: { ...plan, faces, rounds, sweep }, missed, sweepTestCount }
}

import {
  evaluateMethods,
  type Evaluation,
  planEvaluation,
  type Protocol,
} from '../../../src/evaluation/index.ts'
import type { MethodName } from '../../../src/recognition/index.ts'
import { getDataset, getOrCompute, reportProgress, requireFaces } from './context.ts'

export interface ComparisonSettings {
  readonly methods: readonly MethodName[]
  readonly protocol: Protocol
  readonly sweep: boolean
}

export interface Comparison {
  readonly protocol: Protocol
  readonly results: readonly Evaluation[]
}

/**
 * Evaluates as `facespace evaluate` does. Results are cached per method, so adding a method reruns no other.
 */
export function compareMethods({ methods, protocol, sweep }: ComparisonSettings): Comparison {
  const plan = planEvaluation(requireFaces(), protocol)
  const roundCount = plan.rounds.length
  const stepCount = roundCount + Number(sweep)
  const results = methods.flatMap((method, i) =>
    getOrCompute(`compare ${JSON.stringify([method, protocol, sweep])}`, () => {
      let done = 0
      const reportStep = (): void => {
        const text = done < roundCount || !sweep ? 'Training and testing' : 'Varying the components of'
        reportProgress(`${text} ${method}`, i * stepCount + done++, methods.length * stepCount)
      }
      reportStep()
      return evaluateMethods(plan, [method], {
        cropped: getDataset().cropped,
        sweep,
        illustrate: true,
        onRound: reportStep,
      })
    }),
  )
  return { protocol, results }
}

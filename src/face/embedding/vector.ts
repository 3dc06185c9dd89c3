/** Embeddings as users store and pass them. */
import { InputError } from '../../core/index.ts'

/**
 * An array or typed array, the object that `JSON.stringify` makes of a typed array, or text such as `[0.1,0.2]`,
 * which pgvector returns.
 */
export type VectorInput = ArrayLike<number> | Readonly<Record<number, number>> | string

function parseVector(input: VectorInput): unknown {
  if (typeof input !== 'string') return input
  try {
    return JSON.parse(input)
  } catch {
    return undefined
  }
}

/** Throws unless `input` is a vector of finite numbers that are not all zero. `name` identifies it in the error. */
export function toVector(input: VectorInput, name: string = 'The embedding'): ArrayLike<number> {
  const parsed = Object(parseVector(input))
  const values: ArrayLike<number> = 'length' in parsed ? parsed : Object.values(parsed)
  if (typeof values[0] !== 'number' || !(0 in parsed)) {
    const advice =
      'embedding' in parsed ? 'This is a face: pass its field "embedding".' : 'Give an array of numbers.'
    throw new InputError(`${name} is not a vector. ${advice}`)
  }
  let hasDirection = false
  for (let i = 0; i < values.length; i++) {
    if (!Number.isFinite(values[i]))
      throw new InputError(`${name} has ${values[i]} at index ${i}. Give finite numbers.`)
    hasDirection ||= values[i] !== 0
  }
  if (!hasDirection) throw new InputError(`${name} is all zeros, so it has no direction.`)
  return values
}

/** The cosine distance 1 − cos, as pgvector's `<=>` computes it: 0 for one direction, and 2 for opposite ones. */
export function computeDistance(first: VectorInput, second: VectorInput): number {
  const [a, b] = [toVector(first, 'The first embedding'), toVector(second, 'The second embedding')]
  if (a.length !== b.length) {
    throw new InputError(
      `The embeddings have ${a.length} and ${b.length} values. Compare embeddings from one network.`,
    )
  }
  let [ab, aa, bb] = [0, 0, 0]
  for (let i = 0; i < a.length; i++) {
    ab += a[i] * b[i]
    aa += a[i] * a[i]
    bb += b[i] * b[i]
  }
  return 1 - Math.max(-1, Math.min(1, ab / Math.sqrt(aa * bb)))
}

/**
 * Accumulates the embeddings of an attempt's frontal frames. The token travels in an HTTP header, which proxies
 * limit to 8 kB, so it holds one sum per embedding model rather than every embedding.
 */
import { dequantizeEmbeddings, type Embedding, stackEmbeddings } from '../../face/index.ts'
import { computeMeanFromSum, type MeanEmbedding } from '../../recognition/index.ts'

export interface ProbeSum {
  readonly descriptor: string
  readonly frameCount: number
  /** The sum of the unit vectors, as 16-bit floats in base64. */
  readonly vector: string
}

const decodeVector = ({ vector }: ProbeSum): Float16Array =>
  new Float16Array(Uint8Array.fromBase64(vector).buffer)

/** Returns `sums` with the `embeddings` of one more frame added. */
export function addToProbeSums(sums: readonly ProbeSum[], embeddings: readonly Embedding[]): ProbeSum[] {
  const sumsByModel = new Map(sums.map((sum) => [sum.descriptor, sum]))
  for (const embedding of embeddings) {
    const { descriptor } = embedding
    const previous = sumsByModel.get(descriptor)
    const offset = previous && decodeVector(previous)
    const total = Float16Array.from(
      dequantizeEmbeddings(stackEmbeddings([embedding], descriptor)).data,
      (value, i) => value + (offset?.[i] ?? 0),
    )
    sumsByModel.set(descriptor, {
      descriptor,
      frameCount: (previous?.frameCount ?? 0) + 1,
      vector: new Uint8Array(total.buffer).toBase64(),
    })
  }
  return [...sumsByModel.values()]
}

export const toMeanEmbedding = (sum: ProbeSum): MeanEmbedding =>
  computeMeanFromSum(sum.descriptor, decodeVector(sum), sum.frameCount)

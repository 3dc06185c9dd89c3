/** The imputation error of `ppca` with a fifth of the cells removed at random. */
import { createSeededRandom, sampleGaussian } from '../../src/core/random.ts'
import type { Dense } from '../../src/linalg/matrix.ts'
import { facespace } from '../built.ts'
import { loadFaces } from '../data.ts'
import { type AccuracyGroup, type AccuracyRow, formatPercent } from './rows.ts'

const MISSING_RATE = 0.2

function measureImputation(name: string, { data, rows, cols }: Dense): AccuracyRow[] {
  const random = createSeededRandom(1)
  const incomplete: Dense = {
    data: Float64Array.from(data, (value) => (random() < MISSING_RATE ? NaN : value)),
    rows,
    cols,
  }
  const model = facespace.ppca(incomplete)
  const imputed = model.impute(incomplete)
  const { mean } = facespace.pca({ data, rows, cols }, { components: 1 })
  let [modelError, meanError] = [0, 0]
  for (let p = 0; p < data.length; p++) {
    if (!Number.isNaN(incomplete.data[p])) continue
    modelError += (data[p] - imputed.data[p]) ** 2
    meanError += (data[p] - mean[p % cols]) ** 2
  }
  const ratio = formatPercent(Math.sqrt(modelError / meanError))
  return [
    {
      test: `${name}, ${rows}×${cols}: error against column means`,
      ours: `${ratio} (rank ${model.components.rows})`,
    },
  ]
}

/** `rank` standard normal factors with standard normal weights, plus noise of deviation 0.5. */
function createPlanted(rows: number, cols: number, rank: number): Dense {
  const random = createSeededRandom(2)
  const sampleVector = (): number[] => Array.from({ length: rank }, () => sampleGaussian(random))
  const weights = Array.from({ length: cols }, sampleVector)
  const values = Array.from({ length: rows }, sampleVector).flatMap((factors) =>
    weights.map((column) =>
      column.reduce((sum, weight, k) => sum + weight * factors[k], 0.5 * sampleGaussian(random)),
    ),
  )
  return { data: Float64Array.from(values), rows, cols }
}

export const missingValuesGroup: AccuracyGroup = {
  planted: async () => [
    ...measureImputation('Rank 5', createPlanted(2000, 50, 5)),
    ...measureImputation('Rank 8', createPlanted(100, 1000, 8)),
  ],
  async ORL() {
    const { faces } = await loadFaces('orl')
    const values = faces.flatMap(({ picture }) => [
      ...facespace.resize(picture, { width: 12, height: 14 }).data,
    ])
    return measureImputation('ORL at 12×14 pixels', {
      data: Uint8Array.from(values),
      rows: faces.length,
      cols: 12 * 14,
    })
  },
}

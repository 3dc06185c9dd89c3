import { describe, expect, it } from 'vitest'
import { openDataset, readMat, readSamples } from '../../src/index.ts'
import { pca, svd } from '../../src/subspace.ts'
import { buildMatrix, expectOrthonormal, expectRelative } from '../support/matrices.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

function computeExactVariances(x, mean, count) {
  const { s } = svd(
    buildMatrix(x.rows, x.cols, (i, j) => x.data[i * x.cols + j] - mean[j]),
    { rank: count },
  )
  return s.map((value) => value ** 2 / (x.rows - 1))
}

describe.skipIf(noSharedData)('pca of public faces', () => {
  it('matches the exact spectrum of ORL', async () => {
    const images = await readSamples((await openDataset(getSharedDataPath('orl'))).samples, { grey: true })
    const x = { data: Buffer.concat(images.map(({ data }) => data)), rows: 400, cols: 10304 }
    const p = pca(x, { variance: 0.9 })
    expect(p.components.rows).toBe(111)
    expectRelative(p.variances.slice(0, 3), [2823910.06444561, 2069739.46057587, 1097046.14126021], 1e-12)
    expectRelative(p.variances, computeExactVariances(x, p.mean, 111), 1e-12)
    expectOrthonormal(p.components, 1e-12)
  })

  it('matches the exact spectrum of YaleB_32x32', async () => {
    const x = (await readMat(getSharedDataPath('mat/YaleB_32x32.mat'))).get('fea')
    expect([0.9, 0.95, 0.99].map((variance) => pca(x, { variance }).components.rows)).toEqual([23, 61, 241])
    const p = pca(x, { components: 100 })
    expectRelative(p.variances.slice(0, 3), [1369142.41612494, 1341168.50476773, 185353.02904613], 1e-12)
    expectRelative(p.variances, computeExactVariances(x, p.mean, 100), 1e-12)
    expectOrthonormal(p.components, 1e-12)
  })
})

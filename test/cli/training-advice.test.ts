import { expect, it } from 'vitest'
import { formatThreshold } from '../../src/cli/output.ts'
import { readFaces, summarise, train } from '../../src/index.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

it.skipIf(noSharedData)('says why a model recognizes few people, and names a remedy that works', async () => {
  const faces = (await readFaces(getSharedDataPath('mat/YaleB_32x32.mat')))
    .slice(0, 768)
    .filter((_, i) => i % 3 === 0)
  const describeModel = (options) =>
    formatThreshold(summarise(train(faces, { method: 'eigenfaces', variance: 0.9, ...options }))).join('\n')
  expect(describeModel({})).toMatch(/Why so few.*What helps.*--method gradient/s)
  expect(describeModel({ method: 'gradient', variance: undefined })).not.toContain('Why so few')
})

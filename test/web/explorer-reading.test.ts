import { describe, expect, it } from 'vitest'
import { listDirectory } from '../../web/explorer/data/directory.ts'
import { checkDatasetSize, MAX_IMAGES, MAX_TOTAL_PIXELS } from '../../web/explorer/limits.ts'

const file = new File([], 'x.pgm')
const createPickedFiles = (paths) => paths.map((path) => ({ path, file }))

describe("the explorer's directory listing", () => {
  it('treats each of several dropped directories as a person, in natural order', async () => {
    const { samples } = await listDirectory(createPickedFiles(['s10/1.pgm', 's2/10.pgm', 's2/2.pgm']))
    expect(samples.map(({ label, name }) => `${label} ${name}`)).toEqual([
      's2 s2/2.pgm',
      's2 s2/10.pgm',
      's10 s10/1.pgm',
    ])
  })

  it('refuses a data set over the limits, with advice', async () => {
    const paths = Array.from({ length: MAX_IMAGES + 1 }, (_, i) => `set/a/${i}.pgm`)
    await expect(listDirectory(createPickedFiles(paths))).rejects.toThrow(/20,000 pictures\. Choose a part/)
    expect(() => checkDatasetSize(1, MAX_TOTAL_PIXELS + 1)).toThrow(/100 million pixels/)
  })
})

import { rmSync, symlinkSync } from 'node:fs'
import { join, relative } from 'node:path'
import { describe, expect, it } from 'vitest'
import { readSamples } from '../../src/platform/node/concurrency.ts'
import { findPictures, openDataset } from '../../src/platform/node/datasets/open.ts'
import { createPgm, createTempDirectory } from '../support/files.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

const createImageFiles = (...paths) => Object.fromEntries(paths.map((path) => [path, createPgm()]))
const listSamples = (root, { samples }) =>
  samples.map(({ name, label }) => `${relative(root, name)}=${label}`)

describe('a directory data set', () => {
  it('lists images by content, in natural order, and reports skipped files', async () => {
    const root = createTempDirectory({
      ...createImageFiles('s10/1.pgm', 's2/10.JPG', 's2/2', 's2/trip/1.dat', '张 伟/é.png', 'loose.pgm'),
      README: 'BM is not a bitmap here',
      '.DS_Store': 'x',
      's2/Thumbs.db': 'x',
      's2/._2.jpg': 'x',
      '__MACOSX/s2/1.jpg': 'x',
    })
    const dataset = await openDataset(root)
    expect(listSamples(root, dataset)).toEqual([
      's2/2=s2',
      's2/10.JPG=s2',
      's2/trip/1.dat=s2',
      's10/1.pgm=s10',
      '张 伟/é.png=张 伟',
    ])
    expect(dataset.passedOver).toHaveLength(6)
    expect(dataset.cropped).toBe(false)
  })

  it('follows symbolic links, except cycles and duplicates', async () => {
    const base = createTempDirectory(createImageFiles('set/ann/1.pgm', 'elsewhere/1.pgm'))
    const root = join(base, 'set')
    symlinkSync('../elsewhere', join(root, 'bob'))
    symlinkSync('ann', join(root, 'alias'))
    symlinkSync('../..', join(root, 'ann/up'))
    expect(listSamples(root, await openDataset(root))).toEqual(['ann/1.pgm=ann', 'bob/1.pgm=bob'])
  })

  it.each(['', 'text'])('reports a file with an image extension that holds %j', async (content) => {
    const { samples } = await openDataset(
      createTempDirectory({ 'ann/1.pgm': createPgm(), 'ann/2.jpg': content }),
    )
    await expect(readSamples(samples)).rejects.toThrow(/Cannot read ".*2\.jpg"/)
  })

  it('takes labels from a pattern, and names a path that does not match', async () => {
    const root = createTempDirectory(createImageFiles('ann_1.pgm', 'bob_1.pgm'))
    expect(listSamples(root, await openDataset(root, { labelPattern: /^(.+)_/g }))).toEqual([
      'ann_1.pgm=ann',
      'bob_1.pgm=bob',
    ])
    await expect(openDataset(root, { labelPattern: /(ann)/ })).rejects.toThrow(/no label in "bob_1.pgm"/)
  })

  it.each([
    [{}, /Found no pictures in/],
    [createImageFiles('1.pgm'), /not in subfolders.*--label-pattern/],
    [createImageFiles('faces/ann/1.pgm', 'faces/bob/1.pgm'), /If those are the people/],
  ])('rejects an invalid directory layout (%#)', (files, message) =>
    expect(openDataset(createTempDirectory(files))).rejects.toThrow(message),
  )

  it('is expanded by findPictures, which keeps other paths unchanged', async () => {
    const root = createTempDirectory({ ...createImageFiles('10.pgm', '9.pgm'), 'notes.txt': 'x' })
    expect(await findPictures(['gone.jpg', root])).toEqual([
      'gone.jpg',
      join(root, '9.pgm'),
      join(root, '10.pgm'),
    ])
  })
})

describe('a list file', () => {
  const openList = async (list, options) => {
    const root = createTempDirectory({ ...createImageFiles('b/1.pgm', 'a/1'), 'faces.csv': list })
    return listSamples(root, await openDataset(join(root, 'faces.csv'), options))
  }

  it.each([
    'b/1.pgm;Zoë\na/1;007',
    '\ufeffb\\1.pgm\tZoë\r\n\r\n.\\a\\1\t007\r\n',
    'path,label\r"b/1.pgm", "Zoë"\r,\ra/1,007,',
    'Our faces, 01/02/2024\n\nID;Person;File name\n1;Zoë;b/1.pgm\n2;007;a/1',
    'sep=|\nDatei|Wer\nb/1.pgm|Zoë\n# gone.pgm|x\na/1|007',
    '```\nb/1.pgm;Zoe\u0308\u200b\na/1;007\n```',
    'Photos\nDatei;Wer\nb/1.pgm;Zoë\na/1;007',
    'original,path,label\nx.jpg,b/1.pgm,Zoë\ny.jpg,a/1,007',
    ',image_path,label\n0,b/1.pgm,Zoë\n1,a/1,007',
    Buffer.from('\ufeffb/1.pgm;Zoë\na/1;007', 'utf16le'),
  ])('gives the same samples in every dialect and encoding (%#)', async (list) => {
    expect(await openList(list)).toEqual(['b/1.pgm=Zoë', 'a/1=007'])
  })

  it('keeps commas in labels', async () => expect(await openList('a/1;Lee, Ann')).toEqual(['a/1=Lee, Ann']))

  it('needs only paths when a pattern gives the labels', async () => {
    expect(await openList('b/1.pgm\na/1', { labelPattern: /^(.)/ })).toEqual(['b/1.pgm=b', 'a/1=a'])
  })

  it.each([
    [
      'a/1;"A\nB"\n\nb/3.jpg;B',
      /faces.csv line 4: cannot read "b\/3.jpg" \(no such file\)\. Paths are relative/,
    ],
    [
      Buffer.from('a/1;007\r\nb/1.pgm;Zoë', 'latin1'),
      /line 2 has a character that is not UTF-8.*"CSV UTF-8"/,
    ],
    ['a/2;A\nb/1.pgm;B', /line 1: cannot read "a\/2"/],
    ['path;label\ngone;A\nb/1.pgm;B', /line 2: cannot read "gone"/],
    ['b/1.pgm;\na/1;A', /line 1: "b\/1.pgm" has no label/],
    ['a/1,A\nb/1.pgm,Lee, Ann', /line 2: found 3 cells/],
    ['a/1;Ann\nb/1.pgm;ANN', /line 2: the label "ANN" is nearly "Ann" of line 1/],
    ['a/1;1\nb/1.pgm;1.0', /"1.0" is nearly "1"/],
    ['a/1;A;x', /cannot tell which of 3 columns/],
    ['a/1;A\nb/1.pgm;"B', /line 2: a quotation mark/],
    ['\x1b[2Jx.jpg;A', /"\\u001b\[2Jx.jpg"/],
    ['path;label', /Found no pictures listed/],
    ['PK\x03\x04\0\0', /not a text file/],
  ])('rejects %j with the cause', (list, message) => expect(openList(list)).rejects.toThrow(message))

  it('reports the line of an image that fails to load later', async () => {
    const root = createTempDirectory({ 'a.pgm': createPgm(), list: '\na.pgm;A' })
    const { samples } = await openDataset(join(root, 'list'))
    rmSync(join(root, 'a.pgm'))
    await expect(samples[0].read()).rejects.toThrow(/line 2: cannot read "a.pgm"/)
  })
})

it.skipIf(noSharedData).each([
  ['orl', 400, 40, 92],
  ['yaleb', 2414, 38, 168],
  ['yaleb-frontal.csv', 263, 38, 168],
  ['mat/YaleB_32x32.mat', 2414, 38, 32],
])('opens %s', async (path, count, people, width) => {
  const { samples } = await openDataset(getSharedDataPath(path))
  expect([samples.length, new Set(samples.map(({ label }) => label)).size]).toEqual([count, people])
  expect(await samples.at(-1).read()).toMatchObject({ width, channels: 1 })
})

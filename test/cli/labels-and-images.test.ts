import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest'
import {
  createModel,
  enrollEmbeddings,
  forget,
  loadModel,
  packModel,
  syntheticFaces,
  train,
  unpackModel,
  writePng,
} from '../../src/index.ts'
import { packContainer, unpackContainer } from '../../src/subspace/container.ts'
import { createMatFile } from '../support/files.ts'
import { composeSideBySide, getPortraitPath } from '../support/portraits.ts'
import { noSharedData } from '../support/shared.ts'
import { runCli } from './run-cli.ts'

const [COMPOSED, DECOMPOSED] = ['José', 'Jose\u0301']
const faces = syntheticFaces({ people: 6, pictures: 3, seed: 1, width: 48, height: 48 })
const cwd = mkdtempSync(join(tmpdir(), 'facespace-labels-'))
const resolvePath = (path) => join(cwd, path)
const runCommand = (commandLine) => runCli(cwd, commandLine)
const runToJson = async (commandLine) => (await runCommand(`${commandLine} --json`)).parseJsonLines()[0]

beforeAll(async () => {
  for (const [i, { picture }] of faces.entries())
    await writePng(resolvePath(`faces/${i < 3 ? DECOMPOSED : `p${Math.floor(i / 3)}`}/${i % 3}.png`), picture)
  await runCommand('train faces --cropped -o trained')
})
beforeEach(() => cpSync(resolvePath('trained'), resolvePath('model')))
afterAll(() => rmSync(cwd, { recursive: true }))

describe('two spellings of a label', () => {
  it.each([COMPOSED, DECOMPOSED])('are one person to enroll and forget (%#)', async (label) => {
    expect(await runToJson(`enroll model ${label} faces/p1/0.png`)).toMatchObject({
      label: COMPOSED,
      new: false,
      people: 6,
    })
    expect(await runToJson(`forget model ${label}`)).toMatchObject({
      removed: 4,
      people: 5,
      learnedFrom: true,
    })
  })

  it('are one person to train and enrollEmbeddings', async () => {
    const labels = [DECOMPOSED, COMPOSED, ` ${COMPOSED}\u200b`]
    const trained = train(faces.map((face, i) => ({ ...face, label: labels[i] ?? face.label })))
    expect(trained.gallery.labels.slice(0, 3)).toEqual([COMPOSED, COMPOSED, COMPOSED])
    let model = await createModel()
    for (const [i, label] of labels.entries())
      model = enrollEmbeddings(model, label, [
        Array.from({ length: model.gallery.points.cols }, (_, j) => Math.sin(i + j * j)),
      ])
    expect(model.gallery.people).toEqual([COMPOSED])
    expect(forget(model, DECOMPOSED).gallery.labels).toEqual([])
    expect(() => enrollEmbeddings(model, ' ', [Array(model.gallery.points.cols).fill(1)])).toThrow(/label/)
  })

  it('are merged in a stored model', async () => {
    const fields = unpackContainer('faces', packModel(await loadModel(resolvePath('model'))))
    const labels = [DECOMPOSED, DECOMPOSED, COMPOSED, ...fields.labels.slice(3)]
    const model = unpackModel(packContainer('faces', { ...fields, labels, added: [COMPOSED] }))
    expect([model.gallery.people.length, model.gallery.counts[0], model.added.size]).toEqual([6, 3, 0])
  })
})

it('enrolls an image once, under any file name', async () => {
  cpSync(resolvePath('faces/p2/0.png'), resolvePath('copy.png'))
  expect(await runToJson('enroll model p1 faces/p1 copy.png faces/p2/0.png')).toMatchObject({
    enrolled: 1,
    alreadyEnrolled: 4,
  })
  expect((await runCommand('enroll model p1 copy.png')).stdout).toMatch(
    /Enrolled 0 pictures.*\n1 picture was already enrolled/,
  )
})

it('removes one image of a person', async () => {
  await runCommand('enroll model p1 faces/p2/0.png')
  expect(await runToJson('forget model p1 faces/p2/0.png')).toMatchObject({
    removed: 1,
    people: 6,
    pictures: 18,
  })
  const [after, before] = await Promise.all(
    ['model', 'trained'].map(async (name) => packModel(await loadModel(resolvePath(name)))),
  )
  expect(Buffer.compare(after, before)).toBe(0)
  expect(await runCommand('forget model p1 faces/p1/0.png faces/p2/0.png')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('"faces/p2/0.png" is not among the pictures of "p1"'),
  })
  expect(await runToJson('forget model p1 faces/p1')).toMatchObject({ removed: 3, people: 5 })
})

it('identifies, enrolls and forgets a row of a MATLAB file', async () => {
  const fea = faces.map(({ picture: { data } }) =>
    Array.from(data, (_, i) => data[(i % 48) * 48 + Math.floor(i / 48)]),
  )
  writeFileSync(resolvePath('f.mat'), createMatFile({ fea, gnd: [faces.map((_, i) => Math.floor(i / 3))] }))
  expect((await runCommand('identify model f.mat#4 f.mat#19 f.mat#7 --json')).parseJsonLines()).toMatchObject(
    [
      { file: 'f.mat#4', faces: [{ label: 'p1' }] },
      { error: expect.stringContaining('from 1 to 18') },
      { faces: [{ label: 'p2' }] },
    ],
  )
  expect(await runToJson('enroll model p1 f.mat#17')).toMatchObject({ enrolled: 1 })
  expect(await runToJson('forget model p1 f.mat#17')).toMatchObject({ removed: 1 })
})

describe.skipIf(noSharedData)('on photographs', () => {
  it("learns the face in a list's box, and can forget that photo", async () => {
    writeFileSync(
      resolvePath('two.jpg'),
      await composeSideBySide([getPortraitPath('030'), 640], [getPortraitPath('001'), 400]),
    )
    const list = `path,label,x,y,w,h\ntwo.jpg,ann,640,0,400,640\n${getPortraitPath('004')},bo,,,,\ntwo.jpg,cy,0,0,20,20\n`
    writeFileSync(resolvePath('list.csv'), list)
    expect(await runToJson('train list.csv -o boxes')).toMatchObject({ people: 2, leftOut: ['cy'] })
    expect((await runToJson('identify boxes two.jpg')).faces.map(({ label }) => label)).toEqual([null, 'ann'])
    expect(await runToJson('forget boxes ann two.jpg')).toMatchObject({ removed: 1, people: 1 })
  })

  it('describes a poor photo without instructions for a camera', async () => {
    writeFileSync(resolvePath('small.jpg'), await composeSideBySide([getPortraitPath('001'), 80]))
    expect((await runCommand('detect small.jpg')).stdout).toMatch(/ The face is too small\.\n$/)
  })
})

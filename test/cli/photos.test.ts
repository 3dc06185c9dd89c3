import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { composeSideBySide, createBlankImage, getPortraitPath } from '../support/portraits.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'
import { runCli } from './run-cli.ts'

const cwd = mkdtempSync(join(tmpdir(), 'facespace-photos-'))
const readTestFile = (path) => readFileSync(join(cwd, path))
afterAll(() => rmSync(cwd, { recursive: true }))

function writeTestFile(path, content) {
  mkdirSync(dirname(join(cwd, path)), { recursive: true })
  writeFileSync(join(cwd, path), content)
}

const runCommand = (...args) => runCli(cwd, ...args)

describe.skipIf(noSharedData)('the command, on photographs', () => {
  let trained
  beforeAll(async () => {
    for (const [label, person] of Object.entries({ ann: '001', bo: '004', cy: '005' })) {
      writeTestFile(`photos/${label}/1.jpg`, readFileSync(getPortraitPath(person)))
    }
    writeTestFile(
      'photos/ann/2.jpg',
      await composeSideBySide([getPortraitPath('030'), 640], [getPortraitPath('001', 'smiling'), 400]),
    )
    writeTestFile('photos/bo/2.jpg', readFileSync(getPortraitPath('004', 'smiling')))
    writeTestFile('photos/bo/3.jpg', 'not a picture')
    writeTestFile('photos/cy/2.png', await createBlankImage(640))
    writeTestFile('photos/di/1.png', await createBlankImage(640))
    writeTestFile(
      'party.jpg',
      await composeSideBySide(
        [getPortraitPath('005', 'smiling'), 400],
        [getPortraitPath('030', 'smiling'), 640],
      ),
    )
    writeTestFile('small/ann/1.png', await createBlankImage(64))
    trained = await runCommand('train photos -o model --json')
  })

  it('trains on the usable photos, and reports the others', async () => {
    const [result] = trained.parseJsonLines()
    expect(result).toMatchObject({
      method: 'neural',
      cropped: false,
      pictures: 5,
      people: 3,
      leftOut: ['di'],
    })
    expect(result.noFace).toEqual(['photos/cy/2.png', 'photos/di/1.png'])
    expect(result.severalFaces).toMatchObject([{ file: 'photos/ann/2.jpg', faces: 2, by: 'agrees' }])
    expect(result.severalFaces[0].box.x).toBeGreaterThan(640)
    expect(trained.stderr).toMatch(/Cannot read "photos\/bo\/3.jpg"[^]*does not know:\n {2}di/)
    expect(trained.status).toBe(1)
  })

  it('stops at an unreadable file in a list, with its line', async () => {
    writeTestFile('list.csv', 'photos/bo/1.jpg;bo\nphotos/bo/3.jpg;bo\n')
    expect(await runCommand('train list.csv -o listed')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/list.csv line 2/),
    })
    expect(existsSync(join(cwd, 'listed'))).toBe(false)
  })

  it('suggests --cropped when small pictures give no face', async () => {
    expect((await runCommand('train small -o none')).stderr).toMatch(/Found no face.*--cropped/)
    expect((await runCommand('train photos/di --label-pattern (1) -o none')).stderr).not.toMatch(/--cropped/)
  })

  it('suggests --cropped for small images of one size that faces fill, and not for small portraits', async () => {
    for (const [i, person] of ['001', '004'].entries()) {
      for (const [j, expression] of ['neutral', 'smiling'].entries()) {
        writeTestFile(
          `tight/${i}/${j}.pgm`,
          readFileSync(getSharedDataPath('orl', `s${i + 1}`, `${j + 1}.pgm`)),
        )
        writeTestFile(
          `portraits/${i}/${j}.jpg`,
          await composeSideBySide([getPortraitPath(person, expression), 250]),
        )
      }
    }
    expect((await runCommand('train tight -o tight.model --json')).parseJsonLines()).toMatchObject([
      { noFace: [], looksCropped: true },
    ])
    expect((await runCommand('evaluate tight --first 1')).stderr).toMatch(/add --cropped/)
    expect((await runCommand('train portraits -o portraits.model --json')).parseJsonLines()).toMatchObject([
      { noFace: [], looksCropped: false },
    ])
  })

  it('identifies every face, largest first, and continues after a corrupt file', async () => {
    const { parseJsonLines, status } = await runCommand(
      'identify model photos/bo/3.jpg party.jpg photos/di --json',
    )
    expect(parseJsonLines()).toMatchObject([
      { error: expect.stringMatching(/3\.jpg/) },
      {
        faces: [
          { verdict: 'unknown', label: null },
          { label: 'cy', box: { x: expect.any(Number) } },
        ],
      },
      { faces: [] },
    ])
    expect(status).toBe(1)
  })

  it('enrolls the matching face from a photo in which another is larger', async () => {
    writeTestFile('more', readTestFile('model'))
    const [{ enrolled, severalFaces }] = (
      await runCommand('enroll more cy party.jpg photos/di --json')
    ).parseJsonLines()
    expect(enrolled).toBe(1)
    expect(severalFaces[0].box.x).toBeLessThan(400)
  })

  it('warns when an enrolled photo matches another person, or does not match its label', async () => {
    const enrollPhoto = async (label, photo) => {
      writeTestFile('doubted', readTestFile('model'))
      return (await runCommand(`enroll doubted ${label}`, photo)).stderr
    }
    expect(await enrollPhoto('again', getPortraitPath('005', 'smiling'))).toMatch(/smiling.jpg looks like cy/)
    expect(await enrollPhoto('cy', getPortraitPath('030', 'smiling'))).toMatch(/does not look like cy/)
    expect(await enrollPhoto('cy', getPortraitPath('005', 'smiling'))).toBe('')
  })

  it('aligns faces for a method with no network', async () => {
    await runCommand('train photos --method eigenfaces -o eigen')
    const [{ faces }] = (await runCommand('identify eigen party.jpg --json')).parseJsonLines()
    expect(faces[1].candidates[0].label).toBe('cy')
    expect((await runCommand('reconstruct eigen party.jpg')).status).toBe(0)
  })

  it('embeds cropped faces with the network', async () => {
    const orl = (person, n) => getSharedDataPath('orl', `s${person}`, `${n}.pgm`)
    writeTestFile('orl.csv', [1, 2, 3].map((person) => `${orl(person, 1)};${person}`).join('\n'))
    await runCommand('train orl.csv --cropped --method neural -o crops')
    expect((await runCommand('identify crops --json small', orl(2, 2))).parseJsonLines()).toMatchObject([
      { faces: [{ verdict: 'not-a-face' }] },
      { faces: [{ label: '2', box: { x: 0, y: 0, width: 92, height: 112 } }] },
    ])
  })

  it('inspects a neural model without drawing images', async () => {
    expect((await runCommand('inspect model --out inside --json')).parseJsonLines()).toMatchObject([
      { people: 3, files: [] },
    ])
  })

  it('draws what it detects, but never over an input', async () => {
    const before = readTestFile('party.jpg')
    const [{ faces }] = (await runCommand('detect party.jpg --out marked.png --json')).parseJsonLines()
    expect(Object.keys(faces[0])).toEqual(['box', 'score', 'landmarks', 'pose', 'quality'])
    expect(readTestFile('marked.png').toString('latin1', 1, 4)).toBe('PNG')
    await runCommand('detect photos/ann/1.jpg photos/bo/1.jpg --out drawn')
    expect(readTestFile('drawn/ann/1.jpg.faces.jpg').equals(readTestFile('drawn/bo/1.jpg.faces.jpg'))).toBe(
      false,
    )
    expect((await runCommand('detect party.jpg --out ./party.jpg')).status).toBe(2)
    expect(readTestFile('party.jpg').equals(before)).toBe(true)
  })

  it('verifies, and gives no verdict without a face', async () => {
    expect(
      (await runCommand('verify photos/bo/1.jpg photos/bo/2.jpg --json')).parseJsonLines(),
    ).toMatchObject([{ same: true }])
    expect(await runCommand('verify photos/bo/1.jpg photos/cy/1.jpg')).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^Not/),
    })
    expect(await runCommand('verify photos/bo/1.jpg photos/cy/2.png')).toMatchObject({
      status: 1,
      stdout: '',
    })
  })

  it('counts a face that was not found as wrong, and never picks a test face by its label', async () => {
    const [result] = (await runCommand('evaluate photos --first 1 --json')).parseJsonLines()
    expect(result).toMatchObject({ total: 3, notFound: 1 })
    // The main face in ann's second photo is an impostor's.
    expect(result.rates).toMatchObject({ recognised: 1 / 3, unknown: 1 / 3, notAFace: 1 / 3 })
    expect(result.correct).toBe(2 - result.mistakes.length)
  })

  it('evaluates LFW-format pairs, and names the line of a missing image', async () => {
    writeTestFile('pairs.txt', '2\t1\nbo\t1\t2\nann\t1\tbo\t1\ncy\t1\t2\nann\t1\tcy\t1\n')
    const [{ total, notFound, mistakes }] = (
      await runCommand('evaluate photos --pairs pairs.txt --json')
    ).parseJsonLines()
    expect([total, notFound]).toEqual([4, 1])
    expect(mistakes).toContainEqual(expect.objectContaining({ line: 4, distance: null }))
    writeTestFile('pairs.txt', 'bo 1 2\nann 1 bo 9\n')
    expect((await runCommand('evaluate photos --pairs pairs.txt')).stderr).toMatch(
      /line 2.*no picture 9 of "bo"/,
    )
  })

  it('groups an album into a page with embedded images and escaped names', async () => {
    writeTestFile('more photos/<b>"x.jpg', readFileSync(getPortraitPath('005', 'smiling')))
    const [{ groups, ungrouped }] = (
      await runCommand('album photos --out a.html --json', 'more photos')
    ).parseJsonLines()
    expect(groups.map((group) => group.map(({ file }) => file).toSorted()).toSorted()).toEqual([
      ['more photos/<b>"x.jpg', 'photos/cy/1.jpg'],
      ['photos/ann/1.jpg', 'photos/ann/2.jpg'],
      ['photos/bo/1.jpg', 'photos/bo/2.jpg'],
    ])
    expect(ungrouped).toEqual([{ file: 'photos/ann/2.jpg', box: expect.any(Object) }])
    expect(String(readTestFile('a.html')).match(/src="data:image\/jpeg;base64,\/9j/g)).toHaveLength(7)
    expect(String(readTestFile('a.html'))).not.toContain('<b>')
    expect((await runCommand('album photos --out party.jpg')).status).toBe(2)
  })
})

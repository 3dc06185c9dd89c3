import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { pathToFileURL } from 'node:url'
import * as fc from 'fast-check'
import { expect, it, onTestFinished } from 'vitest'
import { openAlbumIndex } from '../../src/album/album.ts'
import { CLI_PATH } from '../cli/run-cli.ts'
import { createTestAlbum, describeGroups, findFace } from '../support/album.ts'
import { createTempDirectory } from '../support/files.ts'
import { addSyntheticPhotos, readAlbumContents } from './synthetic-album.ts'

const ACTIONS = [
  'name',
  'merge',
  'separate',
  'hide',
  'show',
  'assign',
  'reject',
  'split',
  'dismiss',
  'restore',
]
const stepsArbitrary = fc.array(
  fc.record({
    action: fc.constantFrom(...ACTIONS),
    picks: fc.tuple(fc.nat(), fc.nat()),
    faceIds: fc.uniqueArray(fc.integer({ min: 1, max: 12 }), { minLength: 1, maxLength: 3 }),
    name: fc.constantFrom('Ann', 'ann', 'Bo', 'Cy'),
  }),
  { minLength: 4, maxLength: 10 },
)

/** Returns undefined if the step needs two different people, and did not pick them. */
function toDecision({ action, picks, faceIds, name }, people) {
  const [personId, otherId] = picks.map((pick) => people[pick % people.length]?.id)
  if (personId === otherId) return undefined
  const personIds = [personId, otherId]
  const fields = {
    name: { personId, name },
    merge: { personIds },
    hide: { personIds },
    show: { personIds },
    separate: { personId, otherId },
    assign: { faceIds, name },
    reject: { faceIds, personId },
  }
  return { action, ...(fields[action] ?? { faceIds }) }
}

it('undoes any decisions exactly, and keeps them when more photos are grouped', async () => {
  const root = createTempDirectory({})
  let runCount = 0
  const property = fc.asyncProperty(stepsArbitrary, fc.boolean(), async (steps, shouldUndo) => {
    const path = join(root, `${runCount++}.album`)
    await addSyntheticPhotos(path, 4, [0, 1, 2])
    await using index = await openAlbumIndex(path)
    const history = [await readAlbumContents(index)]
    for (const step of steps) {
      const decision = toDecision(step, history.at(-1).people)
      if (!decision) continue
      await index.decide(decision)
      history.push(await readAlbumContents(index))
    }
    if (shouldUndo) {
      for (const expected of history.toReversed()) {
        expect(await readAlbumContents(index)).toEqual(expected)
        await index.undo()
      }
      return
    }
    const listDecided = ({ people, faces }) =>
      faces
        .flatMap((list, i) =>
          list
            .filter(({ status }) => status !== 'automatic')
            .map(
              ({ id, status }) =>
                `${id} ${status} ${people[i]?.id} ${people[i]?.name} ${people[i]?.isHidden}`,
            ),
        )
        .toSorted()
    await addSyntheticPhotos(path, 4, [3, 4])
    expect(listDecided(await readAlbumContents(index))).toEqual(listDecided(history.at(-1)))
  })
  await fc.assert(property, { seed: 1, numRuns: 24 })
})

it('keeps a rejected face away from a person who is later merged into another', async () => {
  const { index, indexPath } = await createTestAlbum([])
  await addSyntheticPhotos(indexPath, 2, [0, 1, 2])
  const { personId, faceIds } = await findFace(index, '0-0')
  await index.decide({ action: 'reject', personId, faceIds })
  await index.decide({ action: 'assign', faceIds: (await findFace(index, '1-0')).faceIds, name: 'Ann' })
  await index.decide({ action: 'name', personId, name: ' ANN ' })
  await addSyntheticPhotos(indexPath, 1, [0])
  const lines = await describeGroups(index)
  expect(lines).toContain('-: 0-0')
  expect(lines.find((line) => line.startsWith('Ann'))).toMatch(/^Ann: 0-1 0-2 1-0/)
  expect((await index.listSuggestions()).flatMap(({ faces }) => faces.map(({ id }) => id))).not.toContain(
    faceIds[0],
  )
})

it('loses no confirmed decision to kill -9 during a stream of edits', async () => {
  const { index, indexPath } = await createTestAlbum([])
  await addSyntheticPhotos(indexPath, 1, [0, 1])
  const program = `
    import { writeSync } from 'node:fs'
    import { openAlbumIndex } from '${new URL('index.js', pathToFileURL(CLI_PATH))}'
    const index = await openAlbumIndex(process.argv[1])
    for (let i = 1; ; i++) {
      await index.decide({ action: 'assign', faceIds: [1, 2], name: String(i) })
      writeSync(1, i + '\\n')
    }`
  const child = spawn(process.execPath, ['--input-type=module', '-e', program, indexPath])
  onTestFinished(() => void child.kill('SIGKILL'))
  const closed = once(child, 'close')
  let confirmedCount = 0
  for await (const line of createInterface(child.stdout)) {
    confirmedCount = Number(line)
    if (confirmedCount === 25) child.kill('SIGKILL')
  }
  await closed
  const [{ name, faceCount }] = await index.listPeople()
  expect([confirmedCount, confirmedCount + 1]).toContain(Number(name))
  expect([faceCount, await index.undo()]).toEqual([2, `Confirmed 2 faces as ${name}`])
})

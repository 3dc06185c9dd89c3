/** `npm run demo`: generates synthetic faces, then trains and identifies with the built command. */
import { spawnSync } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { syntheticFaces } from '../src/datasets/synthetic/faces.ts'
import type { Picture } from '../src/image/picture.ts'
import { writePng } from '../src/platform/node/images/image-file.ts'

const PERSON_COUNT = 12
const IMAGES_PER_PERSON = 20
const PROBE_COUNT = 4
const MODEL_PATH = 'sample/faces.model'

function saveImage(path: string, picture: Picture): Promise<void> {
  mkdirSync(dirname(path), { recursive: true })
  return writePng(path, picture)
}

async function writeSampleImages(): Promise<void> {
  const faces = syntheticFaces({
    people: PERSON_COUNT + 1,
    pictures: IMAGES_PER_PERSON + PROBE_COUNT,
    seed: 1,
  })
  const [impostor, ...impostorFaces] = faces.splice(PERSON_COUNT * (IMAGES_PER_PERSON + PROBE_COUNT))
  const pendingWrites = faces.map(({ label, picture, expression, lighting }, index) => {
    const personIndex = Math.floor(index / (IMAGES_PER_PERSON + PROBE_COUNT))
    const imageIndex = index % (IMAGES_PER_PERSON + PROBE_COUNT)
    if (imageIndex < IMAGES_PER_PERSON)
      return saveImage(`sample/faces/${label}/${expression}-${lighting}.png`, picture)
    // The first PROBE_COUNT people each have one image held out of training, each with a different
    // expression.
    return imageIndex - IMAGES_PER_PERSON === personIndex
      ? saveImage(`sample/new/${label}.png`, picture)
      : undefined
  })
  await Promise.all([
    ...pendingWrites,
    saveImage('sample/new/stranger.png', impostor.picture),
    saveImage('sample/new/chessboard.png', drawChessboard(impostor.picture)),
    ...impostorFaces.slice(0, 8).map(({ picture }, i) => saveImage(`sample/newcomer/${i + 1}.png`, picture)),
  ])
}

function drawChessboard({ width, height }: Picture): Picture {
  const getSquareIndex = (pixel: number): number => Math.floor(pixel / 14)
  const data = new Uint8Array(width * height).map((_, i) =>
    (getSquareIndex(i % width) + getSquareIndex(i / width)) % 2 ? 220 : 40,
  )
  return { width, height, channels: 1, data }
}

function runCommand(commandLine: string): void {
  console.log(`\n$ npx facespace ${commandLine}`)
  const { status } = spawnSync(process.execPath, ['dist/cli.js', ...commandLine.split(' ')], {
    stdio: 'inherit',
  })
  if (status !== 0) process.exit(status ?? 1)
}

await writeSampleImages()
console.log(`
Drew ${PERSON_COUNT} synthetic people into sample/faces, one folder a person.
sample/new holds ${PROBE_COUNT} more pictures of them, which training will not see, a stranger and a chessboard.
Drawings show how the commands work. They say nothing about accuracy on real faces.`)

runCommand(`train sample/faces -o ${MODEL_PATH} --cropped`)
runCommand(`identify ${MODEL_PATH} sample/new`)

console.log(`
Try next:

  Enrol the stranger, then forget them
    npx facespace enroll ${MODEL_PATH} newcomer sample/newcomer
    npx facespace identify ${MODEL_PATH} sample/new/stranger.png
    npx facespace forget ${MODEL_PATH} newcomer
  See the mean face and the eigenfaces
    npx facespace inspect ${MODEL_PATH} --out sample/inside
  Rebuild a face from a few numbers
    npx facespace reconstruct ${MODEL_PATH} sample/new/synthetic-01.png --components 5,20,50 -o sample/strip.png
  Train on your own photos, one folder a person, and ask who is in another
    npx facespace train path/to/photos -o my.model
    npx facespace identify my.model path/to/party.jpg
  Group a folder of photos by person, with no labels
    npx facespace album path/to/holiday --out album.html
  List every command
    npx facespace --help`)

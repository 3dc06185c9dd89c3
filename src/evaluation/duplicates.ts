import type { Picture } from '../image/index.ts'
import type { Plan } from './plan.ts'

const areImagesEqual = (a: Picture, b: Picture): boolean =>
  a.width === b.width && a.data.length === b.data.length && a.data.every((level, i) => level === b.data[i])

function hashImage({ data }: Picture): number {
  let sum = 0
  for (let i = 0; i < data.length; i++) sum = Math.imul(sum ^ data[i], 0x01000193)
  return sum
}

/** Number of test images with an identical image in their training set. Such leakage inflates accuracy. */
export function countDuplicates({ faces, rounds }: Plan): number {
  const indicesByHash = new Map<number, number[]>()
  const originals = faces.map(({ picture }, index) => {
    const key = hashImage(picture)
    const collisions = indicesByHash.get(key) ?? []
    const original = collisions.find((other) => areImagesEqual(picture, faces[other].picture))
    if (original === undefined) indicesByHash.set(key, [...collisions, index])
    return original ?? index
  })
  const leaked = rounds.flatMap(({ training, test }) => {
    const trained = new Set(training().map((index) => originals[index]))
    return test.filter((index) => trained.has(originals[index]))
  })
  return new Set(leaked).size
}

import { identify, type Model, packModel, syntheticFaces, train, unpackModel } from 'facespace'

/** For each person, whether a model identifies a held-out image after a serialization round trip. */
export function cropped(): boolean[] {
  const faces = syntheticFaces({ people: 3, pictures: 8, seed: 1 })
  const model: Model = unpackModel(packModel(train(faces.filter((_, i) => i % 8 > 0))))
  const probes = faces.filter((_, i) => i % 8 === 0)
  return probes.map(({ label, picture }) => identify(model, picture).candidates[0].label === label)
}

// @ts-expect-error Proves that the declarations are not `any`.
export const misuse = (): unknown => train('text')

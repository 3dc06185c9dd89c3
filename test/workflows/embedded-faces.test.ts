import { afterAll, describe, expect, it } from 'vitest'
import {
  compareFaces,
  enroll,
  enrollPhotos,
  groupFaces,
  identify,
  PhotoPool,
  readPhoto,
  train,
  trainOnPhotos,
} from '../../src/index.ts'
import { composeSideBySide, getPortraitPath } from '../support/portraits.ts'
import { noSharedData } from '../support/shared.ts'

const pool = new PhotoPool({ size: 1 })
afterAll(() => pool.close())

const readFace = async (read, ...portrait) =>
  (await read(getPortraitPath(...portrait), { describe: true })).faces[0]

describe.skipIf(noSharedData)('faces with embeddings', () => {
  it.each([
    ['the picture from readPhoto', readPhoto, (face) => face.picture],
    ['the picture from a pool', (...args) => pool.read(...args), (face) => face.picture],
    ['a structured clone of the face', readPhoto, (face) => structuredClone(face)],
  ])('trains, enrolls, identifies, compares and groups with %s', async (_, read, toInput) => {
    const portraits = [['001'], ['002'], ['002', 'smiling']]
    const faces = await Array.fromAsync(portraits, (portrait) => readFace(read, ...portrait))
    const [ann, bo, smilingBo] = faces.map(toInput)
    const addLabel = (label, input) => [{ label, ...(input.picture ? input : { picture: input }) }]
    const model = enroll(train(addLabel('ann', ann), { method: 'neural' }), addLabel('bo', bo))
    expect(identify(model, smilingBo).label).toBe('bo')
    expect([compareFaces(bo, smilingBo).same, compareFaces(ann, bo).same]).toEqual([true, false])
    expect(groupFaces([ann, bo, smilingBo], [0, 1, 2])).toEqual({ groups: [[1, 2]], ungrouped: [0] })
  })

  it('keeps the embedding out of the picture, and rejects a copy of the picture alone', async () => {
    const { picture, embedding, embeddingModel } = await readFace(readPhoto, '001')
    expect(Object.keys(picture).toSorted()).toEqual(['channels', 'data', 'height', 'width'])
    expect(() => compareFaces({ embedding, embeddingModel }, { ...picture })).toThrow(
      /Picture 2 has no embedding/,
    )
  })

  it('enrolls the face that matches the existing enrollment, even if it is not the main face', async () => {
    const { model } = await trainOnPhotos([{ label: 'ann', photo: getPortraitPath('001') }])
    const photo = await composeSideBySide(
      [getPortraitPath('001', 'smiling'), 320],
      [getPortraitPath('002'), 640],
    )
    const { severalFaces } = await enrollPhotos(model, 'ann', photo)
    expect(severalFaces).toMatchObject([{ faces: 2, by: 'agrees' }])
    expect(severalFaces[0].box.x).toBeLessThan(320)
  })
})

import { join } from 'node:path'
import { expect, it } from 'vitest'
import { enrollPhotos, forgetPhotos, syntheticFaces, trainOnPhotos } from '../../src/index.ts'
import { createTempDirectory } from '../support/files.ts'

it('reports the files that training, enrolling and forgetting do not read', async () => {
  const faces = syntheticFaces({ people: 6, pictures: 3, seed: 1, width: 23, height: 28 })
  const images = faces.map(({ label, picture }, i) => [
    `${i === 0 ? 'new' : `faces/${label}`}/${i}.pgm`,
    Buffer.concat([Buffer.from('P5 23 28 255\n'), picture.data]),
  ])
  const others = ['faces/notes.txt', 'faces/.DS_Store', 'new/photo.nef', 'new/clip.mp4'].map((path) => [
    path,
    'text',
  ])
  const root = createTempDirectory(
    Object.fromEntries([...images, ...others, ['new/tv.ts', 'G@\0\x10'], ['new/code.ts', 'Gallery']]),
  )
  const trained = await trainOnPhotos(join(root, 'faces'), { cropped: true })
  expect(trained.skipped.map(({ path }) => path)).toEqual([join(root, 'faces/notes.txt')])

  const enrolled = await enrollPhotos(trained.model, faces[0].label, [join(root, 'new')])
  const forgotten = await forgetPhotos(enrolled.model, faces[0].label, join(root, 'new'))
  expect([enrolled, forgotten].map(({ model }) => model.gallery.labels.length)).toEqual([18, 17])
  for (const { skipped } of [enrolled, forgotten]) {
    expect(Object.fromEntries(skipped.map(({ path, reason }) => [path, reason]))).toEqual({
      [join(root, 'new/clip.mp4')]: 'a video',
      [join(root, 'new/tv.ts')]: 'a video',
      [join(root, 'new/code.ts')]: 'not a picture in a supported format',
      [join(root, 'new/photo.nef')]: 'a camera raw file',
    })
  }
})

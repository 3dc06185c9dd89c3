/** Three sets of cropped faces, in memory and as directories, each created at most once a run. */
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { LabelledFace } from '../src/recognition/face.ts'
import type { Model } from '../src/recognition/model/model.ts'
import { facespace } from './built.ts'
import { type FaceData, loadFaces, toFaceData } from './data.ts'
import { getScratchPath } from './harness.ts'

export function memoize<T>(create: () => T): () => T {
  let cached: { value: T } | undefined
  return () => (cached ??= { value: create() }).value
}

/** Writes PGM files, one subdirectory a person. */
export function writeFaceDirectory(name: string, faces: readonly LabelledFace[]): string {
  faces.forEach(({ label, picture: { width, height, data } }, i) => {
    mkdirSync(join(getScratchPath(name), label), { recursive: true })
    const header = Buffer.from(`P5 ${width} ${height} 255\n`)
    writeFileSync(join(getScratchPath(name), label, `${i}.pgm`), Buffer.concat([header, data]))
  })
  return getScratchPath(name)
}

export class FaceSet {
  readonly getFaces: () => Promise<FaceData>
  readonly getDirectory: () => Promise<string> = memoize(async () =>
    writeFaceDirectory(this.name, (await this.getFaces()).faces),
  )
  /** Trained with the defaults. */
  readonly getModel: () => Promise<Model> = memoize(async () =>
    facespace.train((await this.getFaces()).faces),
  )
  readonly getModelFile: () => Promise<string> = memoize(async () => {
    const path = getScratchPath(`${this.name}.model`)
    await facespace.saveModel(path, await this.getModel())
    return path
  })
  readonly name: string

  constructor(name: string, load: () => Promise<FaceData>) {
    this.name = name
    this.getFaces = memoize(load)
  }
}

export const orlSet = new FaceSet('400 ORL faces', () => loadFaces('orl'))
export const fivePeopleSet = new FaceSet('50 ORL faces', async () =>
  toFaceData((await orlSet.getFaces()).faces.slice(0, 50)),
)
export const syntheticSet = new FaceSet('4000 synthetic faces', async () =>
  toFaceData(facespace.syntheticFaces({ people: 400, pictures: 10, seed: 4000 })),
)

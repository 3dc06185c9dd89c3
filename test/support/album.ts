import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { openAlbumIndex } from '../../src/album/album.ts'
import type { AlbumIndex } from '../../src/album/types.ts'
import { createTempDirectory } from './files.ts'
import { getPortraitPath } from './portraits.ts'

const LONDON_IDS = { ann: '001', bo: '004', cy: '005', di: '030' }

/** `ann1` is a neutral portrait, and `ann2` a smiling one. */
export const getNamedPortraitPath = (name: string) =>
  getPortraitPath(LONDON_IDS[name.slice(0, -1)], name.endsWith('1') ? 'neutral' : 'smiling')

export const readPortrait = (name: string) => readFileSync(getNamedPortraitPath(name))

/** Detects only large faces, which is faster. */
export const SCAN_OPTIONS = { search: 'near' } as const

/** A directory `photos` with the portraits `names` and `otherFiles`, and an empty index beside it. */
export async function createTestAlbum(names: string[], otherFiles = {}) {
  const files = {
    ...Object.fromEntries(names.map((name) => [`${name}.jpg`, readPortrait(name)])),
    ...otherFiles,
  }
  const root = createTempDirectory(
    Object.fromEntries(Object.entries(files).map(([name, bytes]) => [`photos/${name}`, bytes])),
  )
  const [directory, indexPath] = [join(root, 'photos'), join(root, 'photos.album')]
  const index = await openAlbumIndex(indexPath)
  onTestFinished(() => index.close())
  return {
    root,
    directory,
    indexPath,
    index,
    getPath: (name: string) => join(directory, name),
    scan: (options = {}) => index.scan(directory, { ...SCAN_OPTIONS, ...options }),
  }
}

/** One sorted line for each group, such as `Ann: ann1 ann2`. An unnamed group is `?`, and the faces in none are `-`. */
export async function describeGroups(index: AlbumIndex) {
  const { groups, names, ungrouped } = await index.getAlbum()
  const formatLine = (name, faces) =>
    `${name}: ${faces
      .map(({ file }) => basename(file).replace(/\.\w+$/, ''))
      .toSorted()
      .join(' ')}`
  const lines = groups.map((faces, i) => formatLine(names[i] ?? '?', faces))
  return [...lines, ...(ungrouped.length > 0 ? [formatLine('-', ungrouped)] : [])].toSorted()
}

/** The ids of the first face in the file `name`, and of its group. */
export async function findFace(index: AlbumIndex, name: string) {
  for (const source of [...(await index.listPeople()).map(({ id }) => id), 'ungrouped' as const]) {
    const face = (await index.listFaces(source)).find(({ file }) => basename(file).startsWith(`${name}.`))
    if (face) return { ...face, personId: source as number, faceIds: [face.id] }
  }
  throw new Error(`No face is in ${name}.`)
}

export const nameFace = async (index: AlbumIndex, file: string, name: string) =>
  index.decide({ action: 'assign', faceIds: (await findFace(index, file)).faceIds, name })

/** Writes the index's names to sidecars. It never opens a photo for writing. */
import { basename, dirname, join } from 'node:path'
import { type RawBuilder, sql } from 'kysely'
import { InputError, quote } from '../../core/index.ts'
import { tryStat, writeAtomic } from '../../platform/node/index.ts'
import { getStatKey } from '../scan/listing.ts'
import type { AlbumDatabase, FaceRow, FileRow } from '../schema.ts'
import { type AlbumStore, fromPathBytes } from '../store.ts'
import type { XmpReport } from '../types.ts'
import type { XmpDocument } from './document.ts'
import { importNames } from './import.ts'
import { matchRegions } from './matching.ts'
import { readMetadata } from './metadata.ts'
import { isTransposed, type OrientedSize, toStoredArea } from './orientation.ts'
import { SidecarLocator } from './sidecars.ts'

type NamedFace = FaceRow & { readonly name: string | null }

const GROUP_OR_OTHERS_READABLE = 0o044

const isOutdated = (face: NamedFace): boolean => face.name !== face.xmp_name && !face.has_xmp_conflict

const listNamedFaces = (db: AlbumDatabase, fileId: number): Promise<NamedFace[]> =>
  db
    .selectFrom('faces')
    .leftJoin('people', 'people.id', 'person_id')
    .selectAll('faces')
    .select('name')
    .where('file_id', '=', fileId)
    .execute()

/** Adds, renames and removes the regions of those `faces` whose name has changed. Returns whether any did. */
function updateRegions(document: XmpDocument, faces: readonly NamedFace[], image: OrientedSize): boolean {
  const { regions, regionsByFace, isUpright } = matchRegions(document, faces, image)
  const changedFaces = faces.filter(
    (face) => isOutdated(face) && face.name !== (regionsByFace.get(face)?.name ?? null),
  )
  if (changedFaces.length === 0) return false
  if (isUpright) for (const region of regions) document.moveRegion(region, toStoredArea(region.box, image))
  if (isUpright || !(document.appliedSize.width > 0)) {
    const { width, height } = image
    document.setAppliedSize(isTransposed(image.orientation) ? { width: height, height: width } : image)
  }
  for (const face of changedFaces) {
    const region = regionsByFace.get(face)
    if (face.name === null) document.removeRegion(region!)
    else if (region) document.renameRegion(region, face.name)
    else document.addRegion(face.name, toStoredArea(face, image))
  }
  return true
}

/** Returns whether the sidecar was written. */
async function exportFile(
  store: AlbumStore,
  file: FileRow,
  path: string,
  sidecarPath: string,
): Promise<boolean> {
  const stats = tryStat(path)
  if (getStatKey(stats) !== file.stat_key)
    throw new InputError(`${quote(path)} has changed since the last scan, so its sidecar was not written.`)
  let sidecarKey = getStatKey(tryStat(sidecarPath))
  const metadata = await readMetadata(path, sidecarKey ? sidecarPath : undefined)
  if (metadata.sidecarError) throw new InputError(`${metadata.sidecarError} It was not changed.`)
  // Another program may have changed the sidecar since the scan.
  if (sidecarKey !== file.sidecar_key)
    await store.write((trx) => importNames(trx, file.id, metadata, sidecarKey))

  const faces = await listNamedFaces(store.db, file.id)
  const { XmpDocument } = await import('./document.ts')
  const document = metadata.sidecar ?? new XmpDocument()
  if (metadata.embedded && !document.hasRegions) document.copyRegions(metadata.embedded)
  const { width, height } = file
  const isChanged = updateRegions(document, faces, { width, height, orientation: metadata.orientation })
  if (isChanged) {
    // Other programs must be able to read the sidecar if they can read the photo.
    await writeAtomic(sidecarPath, document.serialize(), {
      isPrivate: !(stats!.mode & GROUP_OR_OTHERS_READABLE),
    })
    sidecarKey = getStatKey(tryStat(sidecarPath))
  }
  await store.write(async (trx) => {
    await trx.updateTable('files').set({ sidecar_key: sidecarKey }).where('id', '=', file.id).execute()
    for (const { id, name } of faces.filter(isOutdated))
      await trx.updateTable('faces').set({ xmp_name: name }).where('id', '=', id).execute()
  })
  return isChanged
}

/** Photos that are absent, as on an unplugged drive, are left for a later run. */
export async function exportNames(
  store: AlbumStore,
  getFileName: (path: string) => string,
): Promise<XmpReport> {
  const listFiles = (condition: RawBuilder<boolean>): Promise<FileRow[]> =>
    store.db
      .selectFrom('files')
      .selectAll()
      .where('is_video', '=', 0)
      .where('path', 'is not', null)
      .where(
        sql<boolean>`id in (
          select file_id from faces left join people on people.id = person_id
          where name is not xmp_name and ${condition})`,
      )
      .execute()
  const { written, failed }: Omit<XmpReport, 'conflicts'> = { written: [], failed: [] }
  const sidecars = new SidecarLocator()
  for (const file of await listFiles(sql`not has_xmp_conflict`)) {
    const path = fromPathBytes(file.path!)
    if (!tryStat(path)) continue
    const sidecarPath = sidecars.find(path) ?? `${path}.xmp`
    try {
      if (await exportFile(store, file, path, sidecarPath))
        written.push(join(dirname(getFileName(path)), basename(sidecarPath)))
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      failed.push({ file: getFileName(path), error: error.message })
    }
  }
  const conflicts = (await listFiles(sql`has_xmp_conflict`)).map(({ path }) =>
    getFileName(fromPathBytes(path!)),
  )
  return { written, conflicts, failed }
}

/** Applies the names in a photo's XMP to its faces. A user's decision in the index takes precedence. */
import type { Updateable } from 'kysely'
import type { Box } from '../../face/index.ts'
import { findOrInsertPerson, findPersonByName, MAX_NAME_LENGTH, normalizeName } from '../people.ts'
import type { AlbumTables, AlbumTransaction, FaceRow } from '../schema.ts'
import { matchRegions, scoreBoxes } from './matching.ts'
import type { PhotoMetadata } from './metadata.ts'

/** The column values for `face`, whose name in the XMP has changed to `name`. */
async function resolveName(
  trx: AlbumTransaction,
  face: Pick<FaceRow, 'id' | 'status' | 'person_id'>,
  name: string | null,
): Promise<Updateable<AlbumTables['faces']>> {
  if (face.status === 'forgotten') return { xmp_name: name && '' }
  if (name === null) {
    const released = { status: 'automatic', person_id: null, is_compared: 0 } as const
    return { xmp_name: null, has_xmp_conflict: 0, ...(face.status === 'imported' && released) }
  }
  const personId = (await findPersonByName(trx, name))?.id
  const exclusions = await trx
    .selectFrom('exclusions')
    .select('person_id')
    .where('face_id', '=', face.id)
    .execute()
  const isDecided = face.status === 'confirmed' || face.status === 'dismissed'
  if (isDecided || exclusions.some(({ person_id }) => person_id === personId))
    return { xmp_name: name, has_xmp_conflict: personId === face.person_id ? 0 : 1 }
  const { id } = await findOrInsertPerson(trx, name)
  return { xmp_name: name, has_xmp_conflict: 0, status: 'imported', person_id: id, is_compared: 0 }
}

/** The sidecar's name for a face takes precedence over one inside the photo. */
export async function importNames(
  trx: AlbumTransaction,
  fileId: number,
  { orientation, sidecar, embedded }: PhotoMetadata,
  sidecarKey: string,
): Promise<void> {
  const size = await trx
    .updateTable('files')
    .set({ sidecar_key: sidecarKey })
    .where('id', '=', fileId)
    .returning(['width', 'height'])
    .executeTakeFirstOrThrow()
  const faces = await trx.selectFrom('faces').selectAll().where('file_id', '=', fileId).execute()
  const names = new Map<FaceRow, string>()
  const undetected: { box: Box; name: string }[] = []
  for (const document of [sidecar, embedded].filter((item) => item !== undefined)) {
    const { regions, regionsByFace } = matchRegions(document, faces, { ...size, orientation })
    const facesByRegion = new Map(regionsByFace.entries().map(([face, region]) => [region, face]))
    for (const region of regions) {
      const name = normalizeName(region.name?.slice(0, MAX_NAME_LENGTH) ?? '')
      const face = facesByRegion.get(region)
      if (name === '') continue
      if (face) names.getOrInsert(face, name)
      else if (![...faces, ...undetected.map(({ box }) => box)].some((box) => scoreBoxes(box, region.box)))
        undetected.push({ box: region.box, name })
    }
  }
  for (const face of faces) {
    const name = names.get(face) ?? null
    // A sidecar can be lost, as when a photo is moved without it, and that is no decision to remove a name.
    const isSidecarLost = name === null && !sidecar && face.status === 'imported'
    if (name === face.xmp_name) continue
    const values = isSidecarLost ? { xmp_name: null } : await resolveName(trx, face, name)
    await trx.updateTable('faces').set(values).where('id', '=', face.id).execute()
  }
  // A named region in which no face was detected still puts the photo among that person's.
  for (const { box, name } of undetected) {
    const { id } = await findOrInsertPerson(trx, name)
    await trx
      .insertInto('faces')
      .values({ ...box, file_id: fileId, is_poor: 1, person_id: id, status: 'imported', xmp_name: name })
      .execute()
  }
  await trx
    .deleteFrom('faces')
    .where('file_id', '=', fileId)
    .where('status', '=', 'automatic')
    .where('xmp_name', 'is', null)
    .where((eb) =>
      eb.not(eb.exists(eb.selectFrom('thumbnails').select('face_id').whereRef('face_id', '=', 'faces.id'))),
    )
    .where('id', 'not in', trx.selectFrom('exclusions').select('face_id'))
    .execute()
}

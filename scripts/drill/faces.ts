/** The faces of the drill: frames of the public head-turn clips. */
import type { Actor, Site } from '../../src/access-control/context.ts'
import { enrollPerson } from '../../src/access-control/enrollment/index.ts'
import { createFrameReader, GalleryCache } from '../../src/access-control/faces/index.ts'
import { CONSENT_VERSION, recordConsent } from '../../src/access-control/people/index.ts'
import { PhotoPool } from '../../src/workflows/photo-pool.ts'
import { type ClipName, readClipFrames } from '../../test/support/clips.ts'
import { createEnrollmentImages } from '../../test/support/portraits.ts'

/** The kiosk's frame interval. */
export const FRAME_INTERVAL_MS = 125

const clips = new Map<ClipName, ReturnType<typeof readClipFrames>>()
const loadClip = (name: ClipName): ReturnType<typeof readClipFrames> =>
  clips.getOrInsertComputed(name, readClipFrames)

/** Returns a function that gives the next frame of a head that follows `prompt`, one image a call. */
export async function createFrameSource(name: ClipName): Promise<(prompt?: string) => Buffer> {
  const { left, frontal, right } = await loadClip(name)
  const images = [...left.toReversed(), frontal, ...right]
  let index = left.length
  return (prompt) => {
    const targetIndex = prompt === 'left' ? 0 : prompt === 'right' ? images.length - 1 : left.length
    return images[(index += Math.sign(targetIndex - index))]
  }
}

/** Enrolls each of `people` who has a `face` with the frontal frame of that clip. */
export async function enrollFaces(
  site: Site,
  administrator: Actor,
  people: readonly { id: string; face?: ClipName }[],
): Promise<void> {
  await using cleanup = new AsyncDisposableStack()
  const pool = cleanup.adopt(new PhotoPool({ size: 1 }), (opened) => opened.close())
  const services = { frames: createFrameReader(pool), galleries: new GalleryCache(site) }
  for (const { id, face } of people) {
    if (!face) continue
    const images = await createEnrollmentImages((await loadClip(face)).frontal)
    const photos = images.map((image) => image.toString('base64'))
    await recordConsent(site, administrator, id, { version: CONSENT_VERSION })
    await enrollPerson(site, services, administrator, id, { photos, allowDuplicate: true })
  }
}

import sharp from 'sharp'
import { createLivenessSession } from '../face/index.ts'
import { listAvailableDescriptors, type PhotoPool } from '../workflows/index.ts'

/** A synthetic face, because the landmark and embedding networks load only after a detection. */
const FACE_SVG = `<svg width="640" height="480">
  <rect width="640" height="480" fill="#888"/>
  <ellipse cx="320" cy="240" rx="100" ry="135" fill="#d9a585"/>
  <path d="M255 190h45M340 190h45M305 272h30" stroke="#643" stroke-width="8"/>
  <path d="M280 215h1M360 215h1M295 312h50" stroke="#422" stroke-width="18" stroke-linecap="round"/>
</svg>`

/** Starts every worker process of `pool` and loads its networks, so that the first attempt has no cold start. */
export async function warmUpPool(pool: PhotoPool): Promise<void> {
  const frame = await sharp(Buffer.from(FACE_SVG)).blur(2).jpeg().toBuffer()
  const runInEachWorker = (task: () => Promise<unknown>): Promise<unknown> =>
    Promise.all(Array.from({ length: pool.size }, task))
  await runInEachWorker(() =>
    pool.read(frame, { search: 'near', embedLargestWith: listAvailableDescriptors() }),
  )
  const session = createLivenessSession({ headTurns: 0, exempt: false }, Math.random, 0)
  await runInEachWorker(() => pool.evaluateFrame(frame, { session, time: 0, descriptors: [] }))
}

/** The decisions, made from the frames alone. Accounts are kept in memory, where an app would use its database. */
import {
  checkLiveness,
  computeDistance,
  type EmbeddedFace,
  embedFaces,
  getThreshold,
  InputError,
  readPicture,
} from 'facespace'

/** The fraction of impostors' attempts that may pass. */
const FALSE_ACCEPT = 1e-4
const MAX_FRAME_SIDE = 1280
const LOCKOUT = { attemptCount: 5, durationMs: 15 * 60_000 }

interface Account {
  readonly template: EmbeddedFace
  /** The start times of the attempts since the last success. */
  attemptTimes: number[]
}

const accountsByName: Map<string, Account> = new Map()

function isSamePerson(a: EmbeddedFace, b: EmbeddedFace): boolean {
  const threshold = getThreshold({ embeddingModel: a.embeddingModel, falseAccept: FALSE_ACCEPT })
  return a.embeddingModel === b.embeddingModel && computeDistance(a.embedding, b.embedding) <= threshold
}

/** Returns each frame's face. Throws unless every frame shows one face, and that face is live. */
async function embedLiveFrames(jpegs: readonly Uint8Array[]): Promise<EmbeddedFace[]> {
  const frames = await Array.fromAsync(jpegs, (jpeg) => readPicture(jpeg, { maxSide: MAX_FRAME_SIDE }))
  const facesByFrame = await Array.fromAsync(frames, (frame) => embedFaces(frame))
  // With two faces, a live one could pass the liveness check for a printed one.
  if (facesByFrame.some((faces) => faces.length !== 1)) throw new InputError('Face the camera, alone.')
  const { live, frameCount } = await checkLiveness(frames)
  if (!live || frameCount < frames.length)
    throw new InputError('No live face was seen. Try again in even light.')
  return facesByFrame.map(([{ embedding, embeddingModel }]) => ({ embedding, embeddingModel }))
}

export async function signUp(name: string, jpegs: readonly Uint8Array[]): Promise<void> {
  const [template, ...others] = await embedLiveFrames(jpegs)
  if (!others.every((face) => isSamePerson(template, face)))
    throw new InputError('Hold still, and try again.')
  if (accountsByName.has(name)) throw new InputError('That name is taken.')
  accountsByName.set(name, { template, attemptTimes: [] })
}

export async function signIn(name: string, jpegs: readonly Uint8Array[]): Promise<void> {
  const account = accountsByName.get(name)
  if (account) {
    account.attemptTimes = account.attemptTimes.filter((time) => Date.now() - time < LOCKOUT.durationMs)
    if (account.attemptTimes.length >= LOCKOUT.attemptCount)
      throw new InputError('Too many attempts. Try again later.')
    // An attempt counts before it is checked, so that concurrent requests cannot exceed the limit.
    account.attemptTimes.push(Date.now())
  }
  const faces = await embedLiveFrames(jpegs)
  // Every frame must match. Otherwise an impostor could add one picture of the owner to their own live frames.
  if (!account || !faces.every((face) => isSamePerson(account.template, face)))
    throw new InputError('The name and the face do not match.')
  account.attemptTimes = []
}

import { Mutex } from 'async-mutex'
import { checkCount, InputError } from '../core/index.ts'
import { EmbeddingCache, type Face, FaceLocator } from '../face/index.ts'
import { type Model, TrackIdentifier, type TrackVerdict } from '../recognition/index.ts'
import { getDetector } from './detect-faces.ts'
import { alignFaces, embedFace, type FaceOptions } from './extract-faces.ts'
import { faceModels } from './face-models.ts'
import { getRegisteredDescriptor } from './options.ts'
import { decodePhoto, type Photo } from './read-photo.ts'

export interface TrackedFace extends Face, TrackVerdict {}

export interface TrackerOptions extends Pick<FaceOptions, 'search' | 'detector' | 'mirror' | 'descriptor'> {
  /** The detector runs at least once in this many frames, and an embedding serves fewer than twice as many. Defaults to 4. */
  readonly detectionInterval?: number
}

/** Identifies the faces in a video. Each face is tracked across frames, and its verdict uses its recent frames. */
export class FaceTracker {
  readonly #mutex = new Mutex()
  readonly #locator: FaceLocator
  readonly #identifier: TrackIdentifier
  readonly #embeddingCache: EmbeddingCache | undefined
  readonly #options: FaceOptions

  /** `search` defaults to `near`, and `mirror` to false because embeddings are already averaged over frames. */
  constructor(
    model: Model,
    {
      search = 'near',
      mirror = false,
      descriptor = getRegisteredDescriptor(model),
      detector,
      detectionInterval = 4,
    }: TrackerOptions = {},
  ) {
    checkCount('detectionInterval', detectionInterval)
    if (model.cropped && model.descriptor === null) {
      throw new InputError(
        'This model was trained on cropped pictures, which are framed unlike the faces in a photo or a video. Train it on photographs.',
      )
    }
    this.#locator = new FaceLocator(getDetector(detector), faceModels.landmarkModel, {
      search,
      detectionInterval,
    })
    this.#identifier = new TrackIdentifier(model)
    this.#options = { mirror, descriptor, size: model.size }
    this.#embeddingCache =
      model.descriptor === null ? undefined : new EmbeddingCache(2 * detectionInterval - 1)
  }

  /** Returns the faces in the next frame, largest first. Concurrent calls are processed in call order. */
  next(source: Photo): Promise<TrackedFace[]> {
    // Decoding starts before the frame is queued, because a video element moves on and a VideoFrame may be closed.
    const decoding = decodePhoto(source)
    decoding.catch(() => undefined)
    return this.#mutex.runExclusive(async () => {
      const frame = await decoding
      const faces = await this.#locator.locate(frame)
      const aligned = await alignFaces(frame, faces, this.#options)
      const embeddings = await this.#embeddingCache?.embedFrame(
        aligned.map(({ picture }) => picture),
        (i) => embedFace(frame, faces[i], this.#options),
      )
      const verdicts = this.#identifier.update(aligned.map((face, i) => ({ ...face, ...embeddings?.[i] })))
      return faces.map((face, i) => ({ ...face, ...verdicts[i] }))
    })
  }
}

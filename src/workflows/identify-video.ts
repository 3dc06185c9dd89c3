/** Identification of the faces in a video file. */
import { checkRange } from '../core/index.ts'
import { MAX_FRAME_RATE, probeVideo, readVideoFrames } from '../platform/node/index.ts'
import type { Model } from '../recognition/index.ts'
import { FaceTracker, type TrackedFace, type TrackerOptions } from './face-tracker.ts'
import { photoOptionsFor } from './options.ts'

export interface VideoOptions extends Omit<TrackerOptions, 'detectionInterval'> {
  /** The number of frames to examine for each second of video. Defaults to 4. */
  readonly frameRate?: number
  /** Called with seconds of video. `total` is undefined if the file does not state its duration. */
  readonly onProgress?: (done: number, total?: number) => void
}

export interface IdentifiedFrame {
  /** Seconds from the start of the video to this frame, and to the next one. */
  readonly time: number
  readonly endTime: number
  readonly faces: TrackedFace[]
}

/** A time range in seconds during which one person is visible. `label` is null for a stranger. */
export interface Appearance {
  readonly label: string | null
  readonly start: number
  readonly end: number
}

const DEFAULT_FRAME_RATE = 4
/** A person who is out of view for at most this many seconds has one appearance. */
const MAX_GAP = 1
/** A track gets a label that at least this fraction of its frames have. The others may show the face turned away. */
const MIN_LABELED_FRACTION = 1 / 3

/** Yields the faces in evenly spaced frames of the file `path`. Needs ffmpeg on the PATH. */
export async function* identifyVideo(
  model: Model,
  path: string,
  { frameRate = DEFAULT_FRAME_RATE, search = 'medium', onProgress, ...options }: VideoOptions = {},
): AsyncGenerator<IdentifiedFrame> {
  checkRange(
    'frameRate',
    frameRate,
    (rate) => rate > 0 && rate <= MAX_FRAME_RATE,
    `above 0, and at most ${MAX_FRAME_RATE}`,
  )
  await photoOptionsFor(model, options.descriptor)
  const tracker = new FaceTracker(model, { ...options, search, detectionInterval: 1 })
  const info = await probeVideo(path)
  frameRate = Math.min(frameRate, info.frameRate)
  for await (const { time, picture } of readVideoFrames(path, { ...info, frameRate })) {
    const endTime = Math.max(time, Math.min(time + 1 / frameRate, info.duration ?? Infinity))
    yield { time, endTime, faces: await tracker.next(picture) }
    onProgress?.(Math.floor(endTime), info.duration && Math.floor(info.duration))
  }
}

/** Reduces the `frames` of `identifyVideo` to each person's time ranges, by start time. */
export async function findAppearances(
  frames: AsyncIterable<IdentifiedFrame> | Iterable<IdentifiedFrame>,
): Promise<Appearance[]> {
  const tracks = new Map<number, { start: number; end: number; frames: number; votes: Map<string, number> }>()
  for await (const { time, endTime, faces } of frames) {
    for (const { track: id, label } of faces) {
      const track = tracks.getOrInsertComputed(id, () => ({
        start: time,
        end: endTime,
        frames: 0,
        votes: new Map(),
      }))
      track.end = endTime
      track.frames++
      if (label !== null) track.votes.set(label, (track.votes.get(label) ?? 0) + 1)
    }
  }
  const appearances: { -readonly [Key in keyof Appearance]: Appearance[Key] }[] = []
  const latestByLabel = new Map<string | null, (typeof appearances)[number]>()
  for (const { start, end, frames: frameCount, votes } of tracks.values()) {
    const [winner] = [...votes].toSorted((a, b) => b[1] - a[1])
    const label = winner?.[1] >= MIN_LABELED_FRACTION * frameCount ? winner[0] : null
    const latest = latestByLabel.get(label)
    if (label !== null && latest && start - latest.end <= MAX_GAP) latest.end = Math.max(latest.end, end)
    else latestByLabel.set(label, appearances[appearances.push({ label, start, end }) - 1])
  }
  return appearances
}

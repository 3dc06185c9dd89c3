/** Decodes a video file to upright RGB frames, one at a time. */
import { json } from 'node:stream/consumers'
import { UnreadableError } from '../../../core/index.ts'
import { detectImageFormat, type Picture, type Size } from '../../../image/index.ts'
import { readFileHead, tryStat } from '../files.ts'
import { getInputArguments, startFfmpeg } from './ffmpeg.ts'

/** 8K video. */
const MAX_FRAME_PIXELS = 8192 * 4352
export const MAX_FRAME_RATE = 240
const FALLBACK_FRAME_RATE = 30
const TRANSPORT_STREAM_SYNC_BYTE = 0x47
/** In seconds. The stated duration includes the sound, which may be longer. */
const DURATION_TOLERANCE = 0.5

/** The size is as displayed: after rotation, with square pixels. */
export interface VideoInfo extends Size {
  /** The mean number of frames a second. */
  readonly frameRate: number
  /** In seconds. Undefined if the file does not state it. */
  readonly duration?: number
}

export interface VideoFrame {
  /** Seconds from the start. */
  readonly time: number
  readonly picture: Picture
}

interface ProbeResult {
  readonly format?: { readonly duration?: string }
  readonly streams?: readonly (Size & {
    readonly avg_frame_rate?: string
    readonly sample_aspect_ratio?: string
    readonly side_data_list?: readonly { readonly rotation?: number }[]
  })[]
}

export const hasVideoExtension = (path: string): boolean =>
  /\.(mp4|m4v|mov|qt|3g[p2]|mkv|webm|avi|m2?ts|mpe?g|vob|wmv|asf|flv|ogv|mxf|dv)$/i.test(path)

/** By its extension or its signature. An image, such as a GIF or a HEIC file, is not a video. */
export function isVideoFile(path: string): boolean {
  if (!tryStat(path)?.isFile()) return false
  try {
    const head = readFileHead(path)
    // oxlint-disable-next-line no-control-regex -- signatures are binary
    const signature = /^(.{4}ftyp(iso|mp4|qt|3g|M4V|avc1)|\x1aE\xdf\xa3|RIFF.{4}AVI )/s
    // The extension .ts is also TypeScript's, whose text has no zero byte.
    const isTransportStream =
      /\.ts$/i.test(path) && head[0] === TRANSPORT_STREAM_SYNC_BYTE && head.includes(0)
    return (
      !detectImageFormat(head) &&
      (hasVideoExtension(path) || isTransportStream || signature.test(String.fromCharCode(...head)))
    )
  } catch {
    return hasVideoExtension(path)
  }
}

/** Returns undefined for ffprobe's `0/0`, `0:1` and `N/A`. */
function parseRatio(text: string = ''): number | undefined {
  const [numerator, denominator] = text.split(/[:/]/).map(Number)
  return numerator > 0 && denominator > 0 ? numerator / denominator : undefined
}

export async function probeVideo(path: string): Promise<VideoInfo> {
  const entries =
    'stream=width,height,avg_frame_rate,sample_aspect_ratio:stream_side_data=rotation:format=duration'
  const args = ['-select_streams', 'V:0', '-show_entries', entries, '-of', 'json', ...getInputArguments(path)]
  using ffprobe = startFfmpeg('ffprobe', args)
  const [output, failure] = await Promise.all([json(ffprobe.stdout).catch(() => ({})), ffprobe.failure])
  if (failure) throw new UnreadableError(path, `it is damaged, or not a video file: ${failure}`)
  const { streams: [stream] = [], format } = output as ProbeResult
  if (!stream?.width || !stream.height) throw new UnreadableError(path, 'it has no video stream')
  const width = Math.max(1, Math.round(stream.width * (parseRatio(stream.sample_aspect_ratio) ?? 1)))
  const { height } = stream
  if (width * height > MAX_FRAME_PIXELS)
    throw new UnreadableError(path, `its frames have ${width}×${height} pixels, and the limit is 8K`)
  const isTransposed = stream.side_data_list?.some(({ rotation = 0 }) => Math.abs(rotation % 180) === 90)
  const frameRate = parseRatio(stream.avg_frame_rate) ?? Infinity
  return {
    ...(isTransposed ? { width: height, height: width } : { width, height }),
    // A recording with a variable frame rate may state its time base instead.
    frameRate: frameRate <= MAX_FRAME_RATE ? frameRate : FALLBACK_FRAME_RATE,
    duration: Number(format?.duration) || undefined,
  }
}

/**
 * Yields the frames of the file `path`, resampled to the size and the constant frame rate given. ffmpeg waits while
 * the caller works, which bounds memory.
 */
export async function* readVideoFrames(
  path: string,
  { width, height, frameRate, duration = 0 }: VideoInfo,
): AsyncGenerator<VideoFrame> {
  const filters = `fps=${frameRate}:start_time=0:round=up:eof_action=pass,scale=${width}:${height}`
  const output = ['-map', '0:V:0', '-vf', filters, '-f', 'rawvideo', '-pix_fmt', 'rgb24', 'pipe:1']
  using ffmpeg = startFfmpeg('ffmpeg', ['-nostdin', ...getInputArguments(path), ...output])
  let data = new Uint8Array(3 * width * height)
  let [byteCount, frameCount] = [0, 0]
  for await (let chunk of ffmpeg.stdout as AsyncIterable<Buffer>) {
    while (chunk.length > 0) {
      const copiedCount = chunk.copy(data, byteCount)
      chunk = chunk.subarray(copiedCount)
      byteCount += copiedCount
      if (byteCount < data.length) continue
      yield { time: frameCount++ / frameRate, picture: { width, height, channels: 3, data } }
      data = new Uint8Array(data.length)
      byteCount = 0
    }
  }
  const hasEndedEarly = (frameCount + 1) / frameRate < duration - DURATION_TOLERANCE
  const failure =
    (await ffmpeg.failure) ??
    (frameCount === 0 ? 'no frame could be decoded' : hasEndedEarly && ffmpeg.getFirstError())
  if (failure) throw new UnreadableError(path, `the video is damaged or cut off: ${failure}`)
}

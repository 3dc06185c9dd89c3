/** Writes copies of photo and video files with their faces hidden, and with none of their metadata. */
import { InputError, quote } from '../core/index.ts'
import { type Box, fillTrackGaps } from '../face/index.ts'
import { hasImageExtension, type Picture } from '../image/index.ts'
import {
  canWriteVideo,
  hasVideoExtension,
  isVideoFile,
  type OutputFile,
  probeVideo,
  readVideoFrames,
  tryStat,
  writeDrawing,
  writeVideo,
} from '../platform/node/index.ts'
import { getMirroredPaths } from './annotated-photos.ts'
import { blurFaces, type BlurOptions, createBlurPlanner, obscureBoxes } from './blur.ts'

export interface BlurVideoOptions extends BlurOptions {
  /** Called with numbers of frames. Each frame counts twice: it is searched, and later encoded. */
  readonly onProgress?: (done: number, total?: number) => void
}

const VIDEO_EXTENSIONS = '.mp4, .mov, .mkv or .webm'
const canWritePhoto = (path: string): boolean => /\.(jpe?g|png)$/i.test(path)

/** Decodes `path` twice, so that a face is also hidden in the frames before it is found. Returns the number of tracks. */
export async function blurVideo(
  path: string,
  outputPath: string,
  { onProgress, ...options }: BlurVideoOptions = {},
): Promise<{ blurred: number }> {
  if (!canWriteVideo(outputPath))
    throw new InputError(`The output ${quote(outputPath)} must end in ${VIDEO_EXTENSIONS}.`)
  const findBoxes = createBlurPlanner(options, 'video')
  const info = await probeVideo(path)
  const expectedTotal = info.duration && 2 * Math.ceil(info.duration * info.frameRate)
  const detections: Box[][] = []
  for await (const { picture } of readVideoFrames(path, info)) {
    detections.push(await findBoxes(picture))
    onProgress?.(detections.length, expectedTotal)
  }
  const { boxesByFrame, trackCount } = fillTrackGaps(detections, info.frameRate)
  async function* blurFrames(): AsyncGenerator<Picture> {
    let index = 0
    for await (const { picture } of readVideoFrames(path, info)) {
      if (index === boxesByFrame.length) throw new InputError(`${quote(path)} changed while it was read.`)
      obscureBoxes(picture, boxesByFrame[index++])
      yield picture
      onProgress?.(boxesByFrame.length + index, 2 * boxesByFrame.length)
    }
  }
  await writeVideo(outputPath, info, blurFrames(), path)
  return { blurred: trackCount }
}

/** The output for each of `files`: `outputPath` itself if it names a file, or else the file's relative path under it. */
export function planBlurredFiles(
  files: readonly string[],
  outputPath: string,
): (OutputFile & { path: string })[] {
  const isFile =
    (hasImageExtension(outputPath) || hasVideoExtension(outputPath)) && !tryStat(outputPath)?.isDirectory()
  if (isFile && files.length > 1)
    throw new InputError(
      `${quote(outputPath)} is one file, but there are ${files.length} inputs. Give a folder.`,
    )
  return (isFile ? [outputPath] : getMirroredPaths(files, outputPath)).map((path, i) => {
    const isVideo = isVideoFile(files[i]) || (!tryStat(files[i]) && hasVideoExtension(files[i]))
    const kind = isVideo ? 'blurredVideo' : 'drawing'
    if (isVideo ? canWriteVideo(path) : canWritePhoto(path)) return { path, kind }
    if (!isFile) return { path: `${path}${isVideo ? '.mp4' : '.jpg'}`, kind }
    throw new InputError(
      `The output ${quote(path)} must end in ${isVideo ? VIDEO_EXTENSIONS : '.jpg or .png'}.`,
    )
  })
}

/** Returns the number of hidden regions of a photo, or of tracks of a video. */
export async function blurFile(
  path: string,
  output: OutputFile & { path: string },
  options: BlurVideoOptions,
): Promise<number> {
  if (output.kind === 'blurredVideo') return (await blurVideo(path, output.path, options)).blurred
  const picture = await blurFaces(path, options)
  await writeDrawing(output.path, picture)
  return picture.blurred
}

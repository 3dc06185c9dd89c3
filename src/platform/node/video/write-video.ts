import { extname } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { InputError, quote } from '../../../core/index.ts'
import type { Picture } from '../../../image/index.ts'
import { writeOutput } from '../output-file.ts'
import { getInputArguments, startFfmpeg, toFileArgument } from './ffmpeg.ts'
import type { VideoInfo } from './read-video.ts'

const H264 = '-c:v libx264 -preset veryfast -crf 20 -c:a aac -b:a 192k'
/** ffmpeg's output options, by file extension. */
const ENCODINGS: Readonly<Record<string, string>> = {
  '.mp4': `${H264} -movflags +faststart -f mp4`,
  '.mov': `${H264} -movflags +faststart -f mov`,
  '.mkv': `${H264} -f matroska`,
  '.webm': '-c:v libvpx-vp9 -crf 30 -b:v 0 -cpu-used 4 -row-mt 1 -c:a libopus -f webm',
}
/** The handler name marks the file as ours, so that a later run may replace it. */
const STREAMS = '-map 0:v -map 1:a? -map_metadata -1 -map_chapters -1 -metadata:s:v handler_name=facespace'
const COLOR =
  '-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709 -pix_fmt yuv420p -colorspace bt709 -color_primaries bt709 -color_trc bt709'

export const canWriteVideo = (path: string): boolean => extname(path).toLowerCase() in ENCODINGS

/** Encodes RGB `frames` with the sound of the file `soundSource`, and nothing else of it. Writes atomically. */
export async function writeVideo(
  path: string,
  { width, height, frameRate }: VideoInfo,
  frames: AsyncIterable<Picture>,
  soundSource: string,
): Promise<void> {
  const input = `-y -f rawvideo -pix_fmt rgb24 -s ${width}x${height} -r ${frameRate} -i pipe:0`.split(' ')
  const output = `${STREAMS} ${COLOR} ${ENCODINGS[extname(path).toLowerCase()]}`.split(' ')
  await writeOutput(path, 'blurredVideo', async (temporaryPath) => {
    const args = [...input, ...getInputArguments(soundSource), ...output, toFileArgument(temporaryPath)]
    using ffmpeg = startFfmpeg('ffmpeg', args)
    async function* toBytes(): AsyncGenerator<Uint8Array> {
      for await (const { data } of frames) yield data
    }
    const pipeError = await pipeline(toBytes, ffmpeg.stdin).catch((error: unknown) => error)
    if (pipeError instanceof InputError) throw pipeError
    const failure = await ffmpeg.failure
    if (failure) throw new InputError(`Cannot write ${quote(path)} (${failure}).`)
    if (pipeError) throw pipeError
  })
}

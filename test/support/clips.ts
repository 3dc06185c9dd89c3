/**
 * Frames of real head turns, extracted from the public clips.
 *
 * `woman` turns widely in both directions, and `webcam` turns slightly. `man` only faces the camera, so he
 * can be enrolled or act as an impostor, but cannot pass a challenge.
 *
 * For Chromium, write a file with `writeCameraFile(path, 'woman', ['left'])`, open the site with `random:
 * createChallengeRandom(['left'])`, and launch with --use-fake-ui-for-media-stream,
 * --use-fake-device-for-media-stream and --use-file-for-fake-video-capture=PATH. Chromium loops the file and
 * every prompt is "left", so the video and the challenge need not start together, although an attempt that
 * starts just before a turn fails as too early. Other sequences require the camera to open when the attempt
 * starts. For enrollment poses, use ['left', 'right'].
 */
import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import type { Random } from '../../src/core/random.ts'
import type { TurnSide } from '../../src/face/liveness/challenge.ts'
import { findProgram, getSharedDataPath, noSharedData, shouldSkipWithout } from './shared.ts'

/** For `describe.skipIf(noClips)`. */
export const noClips = noSharedData || shouldSkipWithout(findProgram('ffmpeg'))

/** Frame indices at `FPS`. Each turn is ordered outwards from the frontal frame; left is the person's own. */
export const CLIPS = {
  woman: {
    file: 'head-turns/head-pose-face-detection-female.gif',
    frontal: 16,
    left: [15, 14, 13],
    right: [17, 18],
  },
  man: { file: 'head-turns/head-pose-face-detection-male.gif', frontal: 10, left: [], right: [] },
  webcam: {
    file: 'webcam/cap12_edit.mp4',
    frontal: 206,
    left: [207, 208, 209],
    right: [205, 204, 203, 202, 199],
  },
}
export type ClipName = keyof typeof CLIPS

export const FPS = 10
const FRONTAL_FRAMES = 17
const TURNED_FRAMES = 6

function runFfmpeg(args: string[], input?: Buffer) {
  const running = promisify(execFile)('ffmpeg', ['-v', 'error', '-y', ...args], {
    encoding: 'buffer',
    maxBuffer: 2 ** 28,
  })
  running.child.stdin!.end(input)
  return running
}

/** Every frame of a video at `FPS`, as JPEG. */
export async function readVideoFrames(path: string): Promise<Buffer[]> {
  const { stdout } = await runFfmpeg(['-i', path, '-vf', `fps=${FPS}`, '-q:v', '3', '-f', 'mjpeg', '-'])
  const frames: Buffer[] = []
  for (let start = 0; start < stdout.length; start += frames.at(-1)!.length) {
    frames.push(stdout.subarray(start, stdout.indexOf('ffd9', start, 'hex') + 2))
  }
  return frames
}

/** JPEGs: the frontal frame, and each turn from its start to its widest. */
export async function readClipFrames(name: ClipName) {
  const { file, frontal, left, right } = CLIPS[name]
  const frames = await readVideoFrames(getSharedDataPath('video', file))
  return { frontal: frames[frontal], left: left.map((i) => frames[i]), right: right.map((i) => frames[i]) }
}

/** JPEGs at `FPS`: for each side, face the camera, turn, hold, and come back. Play them in a loop. */
export async function createTurnSequence(name: ClipName, sides: readonly TurnSide[]): Promise<Buffer[]> {
  const clip = await readClipFrames(name)
  return sides.flatMap((side) => [
    ...Array<Buffer>(FRONTAL_FRAMES).fill(clip.frontal),
    ...clip[side],
    ...Array<Buffer>(TURNED_FRAMES).fill(clip[side].at(-1) ?? clip.frontal),
    ...clip[side].toReversed(),
  ])
}

/**
 * Writes a turn sequence as a .y4m or .mjpeg file. Chromium plays .mjpeg at 30 frames a second, so both are
 * written at 30.
 */
export async function writeCameraFile(
  path: string,
  name: ClipName,
  sides: readonly TurnSide[],
): Promise<void> {
  const format = path.endsWith('.y4m') ? ['-pix_fmt', 'yuv420p'] : ['-q:v', '3']
  const input = Buffer.concat(await createTurnSequence(name, sides))
  await runFfmpeg(['-f', 'mjpeg', '-framerate', `${FPS}`, '-i', '-', '-r', '30', ...format, path], input)
}

/** A random source that makes challenges prompt `sides` cyclically, with the minimum pauses. */
export function createChallengeRandom(sides: readonly TurnSide[]): Random {
  const values = sides.flatMap((side) => [side === 'left' ? 0 : 0.5, 0])
  let callCount = 0
  return () => values[callCount++ % values.length]
}

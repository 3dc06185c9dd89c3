/** The commands on video files, against the time that the video takes to play. */
import { join } from 'node:path'
import { cliPath } from '../built.ts'
import { getDatasetPath } from '../data.ts'
import { type Contenders, getScratchPath, measureOnce, runProgram, type Suite } from '../harness.ts'
import { options } from '../options.ts'

/** Prints the peak memory of the command's own process, in kB, as its last line. */
const REPORT_MEMORY =
  'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))'

/** Two webcam clips side by side, looped, as 1280×720 H.264 at 30 frames a second. */
function createVideo(seconds: number): string {
  const [loop, path] = [getScratchPath('loop.mp4'), getScratchPath(`${seconds}.mp4`)]
  const inputs = ['cap12_edit.mp4', 'cap13_edit2.mp4'].flatMap((name) => [
    '-i',
    join(options.data, 'video/webcam', name),
  ])
  const half = 'scale=-2:720,crop=640:720,fps=30,setsar=1'
  const filter = ['-filter_complex', `[0]${half}[a];[1]${half}[b];[a][b]hstack`]
  runProgram('ffmpeg', '-y', ...inputs, ...filter, '-an', '-t', '5', '-preset', 'veryfast', loop)
  runProgram('ffmpeg', '-y', '-stream_loop', '-1', '-i', loop, '-t', `${seconds}`, '-c', 'copy', path)
  return path
}

function createContenders(seconds: number, getArguments: (video: string) => string[]): Contenders {
  const args = getArguments(createVideo(seconds))
  return {
    facespace() {
      let output = ''
      const { times } = measureOnce(
        () => (output = runProgram(process.execPath, '--import', REPORT_MEMORY, cliPath, ...args)),
      )
      return { times, note: `peak memory ${Math.round(Number(output.trim().split('\n').at(-1)) / 1024)} MB` }
    },
    'real time': () => ({ times: [1000 * seconds] }),
  }
}

async function createIdentifyContenders(seconds: number): Promise<Contenders> {
  const model = getScratchPath('london.model')
  runProgram(process.execPath, cliPath, 'train', getDatasetPath('london'), '-o', model)
  return createContenders(seconds, (video) => ['identify', model, video, '--json'])
}

export const videoSuite: Suite = {
  'identify a short 720p video of two faces, 20 s': () => createIdentifyContenders(20),
  'identify a long one, 200 s': () => createIdentifyContenders(200),
  'blur 10 s of it': async () =>
    createContenders(10, (video) => ['blur', video, '--out', getScratchPath('blurred.mp4')]),
}

/**
 * Starts the one Chromium that a test run shares. Its fake camera loops a clip of a woman who turns left and
 * right, and is blocked unless a browser context has the `camera` permission.
 */
import { mkdtempDisposableSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { launchChromiumServer, noChromium } from './browser.ts'
import { noClips, writeCameraFile } from './clips.ts'

export async function setup() {
  if (noChromium) return undefined
  const directory = mkdtempDisposableSync(join(tmpdir(), 'facespace-camera-'))
  const args = ['--use-fake-device-for-media-stream']
  if (!noClips) {
    const cameraFile = join(directory.path, 'camera.y4m')
    await writeCameraFile(cameraFile, 'woman', ['left', 'right'])
    args.push(`--use-file-for-fake-video-capture=${cameraFile}`)
  }
  const server = await launchChromiumServer(args)
  process.env.FACESPACE_CHROMIUM_ENDPOINT = server.wsEndpoint()
  return async () => {
    await server.close()
    directory.remove()
  }
}

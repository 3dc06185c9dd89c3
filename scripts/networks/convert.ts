import { mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { convertDlib } from './dlib.ts'
import { convertMediaPipe } from './mediapipe.ts'
import { readBlazeFace, readDlibResNet, readFaceMesh } from './sources.ts'

/** Writes the bundled networks to `outputDirectory` as ONNX. */
export function convertNetworks(outputDirectory: string): void {
  const networks: Record<string, Uint8Array> = {
    'blazeface-short': convertMediaPipe(readBlazeFace('short'), ['boxes', 'scores']),
    'blazeface-full': convertMediaPipe(readBlazeFace('full'), ['boxes', 'scores'], { dynamicSize: true }),
    'face-mesh': convertMediaPipe(readFaceMesh(), ['points', 'flag']),
    descriptor: convertDlib(...readDlibResNet()),
  }
  mkdirSync(outputDirectory, { recursive: true })
  for (const [name, bytes] of Object.entries(networks)) {
    // The rename is atomic, so a test that runs during a build never loads a partial file.
    const temporaryPath = `${outputDirectory}/${process.pid}.partial`
    writeFileSync(temporaryPath, bytes)
    renameSync(temporaryPath, `${outputDirectory}/${name}.onnx`)
  }
}

/** Identifies a probe: a held-out face, a photo, noise or the camera. */
import type { Remote } from 'comlink'
import type { Size } from '../../../src/image/index.ts'
import type { MethodName } from '../../../src/recognition/index.ts'
import { toImageData } from '../face-image.tsx'
import type { ExampleOutcome, InputRequirements, RecognitionResult } from '../jobs/recognize.ts'
import { findFaces } from '../photos/find-faces.ts'
import type { DetectionResult } from '../photos/worker.ts'
import type { Jobs } from '../worker.ts'
import type { HeldOutKind } from './hold-out.ts'

export type Probe =
  | { readonly kind: HeldOutKind; readonly turn: number }
  | { readonly kind: 'photo'; readonly file: File; readonly cropped: boolean }
  | { readonly kind: 'noise' | 'camera' }

export interface ProbeResult {
  readonly requirements?: InputRequirements
  readonly verdicts: readonly RecognitionResult[]
  readonly caption?: string
  readonly outcome?: ExampleOutcome
  readonly searched?: { readonly photo: Blob; readonly found: DetectionResult }
}

/** Only this many faces of a photo are identified, largest first. */
const MAX_FACES = 12

async function createNoiseImage({ width, height }: Size): Promise<File> {
  const data = Uint8Array.from({ length: width * height }, () => 256 * Math.random())
  const canvas = new OffscreenCanvas(width, height)
  canvas.getContext('2d')!.putImageData(toImageData({ width, height, channels: 1, data }), 0, 0)
  return new File([await canvas.convertToBlob()], 'noise.png')
}

export async function identifyProbe(
  jobs: Remote<Jobs>,
  method: MethodName,
  probe: Probe,
): Promise<ProbeResult> {
  if ('turn' in probe) {
    const [verdict, outcome] = await jobs.recognizeHeldOut(method, probe.kind, probe.turn)
    const caption =
      probe.kind === 'enrolled'
        ? `This is ${outcome.label}, in a picture that was kept out of training.`
        : `This is ${outcome.label}, whose pictures were all kept out of training.`
    return { verdicts: [verdict], caption, outcome }
  }
  const requirements = await jobs.prepareRecognition(method)
  if (probe.kind === 'camera') return { requirements, verdicts: [] }
  const { file, cropped } =
    probe.kind === 'photo' ? probe : { file: await createNoiseImage(requirements.size), cropped: true }
  const caption = probe.kind === 'photo' ? probe.file.name : 'Random pixels.'
  if (cropped && !requirements.describe)
    return { verdicts: [await jobs.recognizeCropped(method, file)], caption }
  const found = await findFaces(file, { ...requirements, cropped })
  const faces = found.faces.slice(0, MAX_FACES)
  const truncatedCaption = `${caption}: the ${MAX_FACES} largest of ${found.faces.length} faces are shown.`
  return {
    verdicts: await jobs.recognizeFaces(method, faces),
    caption: found.faces.length > MAX_FACES ? truncatedCaption : caption,
    searched: { photo: file, found },
  }
}

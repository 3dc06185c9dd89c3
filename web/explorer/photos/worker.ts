/** The Worker that finds faces. It is apart from the jobs' Worker, so that canceling a job unloads no network. */
import { expose } from 'comlink'
import { UnreadableError } from '../../../src/core/index.ts'
import { type Box, type FaceSample, toFaceSample } from '../../../src/face/index.ts'
import type { Size } from '../../../src/image/index.ts'
import { configureBrowser } from '../../../src/platform/browser/index.ts'
import { readPhoto } from '../../../src/workflows/index.ts'

export interface DetectionOptions {
  /** The size of each aligned face. The library has a default. */
  readonly size?: Size
  readonly describe: boolean
  /** The id of the embedding model. Defaults to the best that the site has. */
  readonly descriptor?: string
  /** Detect only faces near the camera. */
  readonly near?: boolean
  /** The image is one cropped face: skip detection and only compute its embedding. */
  readonly cropped?: boolean
}

export interface DetectionResult extends Size {
  /** Largest first. */
  readonly faces: (FaceSample & { readonly box: Box })[]
}

configureBrowser({ baseUrl: '../../facespace/' })

/** A read error is returned, because an error's class does not survive `postMessage`. */
async function findFaces(
  photo: Blob,
  { size, describe, descriptor, near, cropped }: DetectionOptions,
): Promise<DetectionResult | { readonly unreadableReason: string }> {
  try {
    const search = near ? 'near' : 'all'
    const { faces, ...image } = await readPhoto(photo, { size, describe, descriptor, cropped, search })
    return { ...image, faces: faces.map((face) => ({ box: face.box, ...toFaceSample(face) })) }
  } catch (error) {
    if (error instanceof UnreadableError) return { unreadableReason: error.reason }
    throw error
  }
}

export type FindFaces = typeof findFaces

expose(findFaces)

import { InputError, quote } from '../core/index.ts'
import type { Box, FaceSample } from '../face/index.ts'
import { compareFaces, findMainFaceIndex } from '../recognition/index.ts'
import { pickWorkflowOptions, type WorkflowOptions } from './options.ts'
import type { Photo } from './read-photo.ts'
import { getPhotoName, readPhotos } from './read-photos.ts'

export interface VerifyOptions extends WorkflowOptions {
  /** The false accept rate: the fraction of impostor pairs that may be reported as the same person. */
  readonly falseAccept?: number
  /** Whether each image is already a cropped face. */
  readonly cropped?: boolean
}

export interface Verification {
  readonly same: boolean
  readonly distance: number
  readonly threshold: number
  /** For each photo, the box of the compared face and the number of faces detected. */
  readonly compared: { readonly box: Box; readonly faces: number }[]
}

/** Tests whether the main faces of two photos are the same person. Throws if a photo has no face. */
export async function verify(
  first: Photo,
  second: Photo,
  options: VerifyOptions = {},
): Promise<Verification> {
  const { falseAccept, cropped } = options
  const mainFaces: FaceSample[] = []
  const compared: Verification['compared'] = []
  for await (const result of readPhotos([first, second], {
    ...pickWorkflowOptions(options),
    // One comparison decides, so the mirrored face is worth its cost with any network.
    mirror: options.mirror ?? true,
    cropped,
    describe: true,
  })) {
    if (result.error) throw result.error
    if (result.faces.length === 0) {
      const name = getPhotoName([first, second][mainFaces.length], mainFaces.length)
      throw new InputError(
        `Found no face in ${quote(name)}. Use a photo in which the face is clear and seen from the front.`,
      )
    }
    const face = result.faces[findMainFaceIndex(result.faces, result)]
    mainFaces.push(face)
    compared.push({ box: face.box, faces: result.faces.length })
  }
  return { ...compareFaces(mainFaces[0], mainFaces[1], { falseAccept }), compared }
}

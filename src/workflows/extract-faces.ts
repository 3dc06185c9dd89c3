/** Detects, aligns and embeds the faces in a decoded image. */
import {
  alignFace,
  computeLandmarks,
  type EmbeddedFace,
  type Face,
  type FaceSample,
  faceTemplate,
  linkEmbedding,
} from '../face/index.ts'
import { limitPixelCount, type Picture, resize, type Size, toGrayscale } from '../image/index.ts'
import { DEFAULT_FACE_PIXELS, findCenterFaceIndex, findMainFaceIndex } from '../recognition/index.ts'
import { detectFaces, type DetectorOptions } from './detect-faces.ts'
import { getEmbeddingModel } from './embedding-models.ts'

/** Plain data only, because these options are sent to worker processes. */
export interface FaceOptions extends DetectorOptions {
  /** Keeps every face (the default), the main one (large and central), or the one nearest the center. */
  readonly keep?: 'all' | 'main' | 'centre'
  /** The image is one cropped face, and is not aligned. Detection only supplies the landmarks for the embedding. */
  readonly cropped?: boolean
  /** The size of the aligned faces. */
  readonly size?: Size
  /** Whether to compute each face's `embedding`. */
  readonly describe?: boolean
  /** An embedding network's name, or the path of an ONNX file. Defaults to the best that is installed. */
  readonly descriptor?: string
  /** Averages each embedding with that of the mirrored face, which doubles the work. The default depends on the network. */
  readonly mirror?: boolean
}

/** A detected face whose `picture` is grayscale and upright, as `train`, `identify` and `enroll` expect. */
export interface AlignedFace extends Face, FaceSample {}

/** The aligned size for a method that does not specify one. */
export const DEFAULT_ALIGNED_SIZE: Size = { width: 80, height: 96 }
/** The padding around a tight crop, as a fraction of its shorter side. Detectors are trained on whole heads. */
const CROP_PADDING = 0.3

/** Links `face.picture` to `face.embedding`, so that recognition functions accept either the face or its picture. */
export function linkFaceEmbedding<Sample extends FaceSample>(face: Sample): Sample {
  const { picture, embedding, embeddingModel } = face
  return embedding && embeddingModel
    ? { ...face, picture: linkEmbedding(picture, { embedding, embeddingModel }) }
    : face
}

/** Adds `padding` pixels of the mean level on every side. */
function padImage({ width, height, channels, data }: Picture, padding: number): Picture {
  const size = { width: width + 2 * padding, height: height + 2 * padding }
  const padded = new Uint8Array(size.width * size.height * channels)
  padded.fill(data.reduce((sum, level) => sum + level, 0) / data.length)
  for (let y = 0; y < height; y++) {
    const row = data.subarray(y * width * channels, (y + 1) * width * channels)
    padded.set(row, ((y + padding) * size.width + padding) * channels)
  }
  return { ...size, channels, data: padded }
}

/** The detected `faces` of an image of this `size` that the rule `keep` selects. */
export function keepFaces<Detected extends Face>(
  faces: Detected[],
  size: Size,
  keep: FaceOptions['keep'] = 'all',
): Detected[] {
  if (faces.length < 2 || keep === 'all') return faces
  return [faces[(keep === 'main' ? findMainFaceIndex : findCenterFaceIndex)(faces, size)]]
}

async function detectAndSelect(image: Picture, { search, detector, keep }: FaceOptions): Promise<Face[]> {
  return keepFaces(await detectFaces(image, { search, detector }), image, keep)
}

/** The embedding of `face`, which was detected in `image`. */
export async function embedFace(
  image: Picture,
  face: Face,
  { descriptor, mirror }: FaceOptions,
): Promise<EmbeddedFace> {
  const model = await getEmbeddingModel(descriptor)
  return { embedding: await model.embed(image, face, { mirror }), embeddingModel: model.id }
}

const addEmbedding = async (face: AlignedFace, image: Picture, options: FaceOptions): Promise<AlignedFace> =>
  options.describe ? linkFaceEmbedding({ ...face, ...(await embedFace(image, face, options)) }) : face

export async function alignFaces(
  image: Picture,
  faces: readonly Face[],
  options: FaceOptions,
): Promise<AlignedFace[]> {
  const template = faceTemplate(options.size ?? DEFAULT_ALIGNED_SIZE)
  return Array.fromAsync(faces, (face) =>
    addEmbedding({ ...face, picture: toGrayscale(alignFace(image, face, template)) }, image, options),
  )
}

/** Returns `crop` as one face, or an empty list if no landmarks are found in it. */
async function extractCroppedFace(crop: Picture, options: FaceOptions): Promise<AlignedFace[]> {
  const padding = Math.round(CROP_PADDING * Math.min(crop.width, crop.height))
  const padded = padImage(crop, padding)
  const [detected] = await detectAndSelect(padded, { ...options, search: 'near', keep: 'main' })
  if (!detected) return []
  const picture = resize(toGrayscale(crop), options.size ?? limitPixelCount(crop, DEFAULT_FACE_PIXELS))
  const face = await addEmbedding({ ...detected, picture }, padded, options)
  const mesh = face.mesh.map((value, i) => (i % 3 === 2 ? value : value - padding))
  const box = { x: 0, y: 0, width: crop.width, height: crop.height }
  return [{ ...face, box, mesh, landmarks: computeLandmarks(mesh) }]
}

/** Returns the faces that `options` select, largest first. */
export async function extractFaces(image: Picture, options: FaceOptions): Promise<AlignedFace[]> {
  if (options.cropped) return extractCroppedFace(image, options)
  return alignFaces(image, await detectAndSelect(image, options), options)
}

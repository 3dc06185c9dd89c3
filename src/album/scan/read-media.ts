/** Finds the faces of one photo or video. */
import { type Box, computeArea, computeIou, type Embedding, requireEmbedding } from '../../face/index.ts'
import type { Size } from '../../image/index.ts'
import { findNeighbors, mapInOrder, probeVideo, readVideoFrames } from '../../platform/node/index.ts'
import { clusterFaces, isPoorFace } from '../../recognition/index.ts'
import { dispatchPhoto, type PhotoFace, type PhotoOptions, type PhotoPool } from '../../workflows/index.ts'

export interface FaceLocation extends Box {
  /** Seconds into a video. */
  readonly time: number | null
}

export interface DetectedFace extends FaceLocation {
  readonly isPoor: boolean
  readonly embedding: Embedding
  readonly thumbnail: Uint8Array
}

export interface MediaFaces extends Size {
  readonly faces: DetectedFace[]
}

const FRAMES_PER_SECOND = 1
/** A longer video is sampled at a lower rate. */
const MAX_FRAME_COUNT = 600
const MIN_SAME_FACE_IOU = 0.3

/** The overlap of two detections in one file, or 0 if they are not the same face. */
export function computeOverlap(a: FaceLocation, b: FaceLocation): number {
  const iou = a.time === b.time ? computeIou(a, b) : 0
  return iou >= MIN_SAME_FACE_IOU ? iou : 0
}

const toDetectedFace = (face: PhotoFace, time: number | null): DetectedFace => ({
  ...face.box,
  time,
  isPoor: isPoorFace(face),
  embedding: requireEmbedding(face),
  thumbnail: face.thumbnail!,
})

export async function readPhotoFaces(
  path: string,
  options: PhotoOptions,
  pool?: PhotoPool,
): Promise<MediaFaces> {
  const { width, height, faces } = await dispatchPhoto(path, options, pool)
  return { width, height, faces: faces.map((face) => toDetectedFace(face, null)) }
}

/**
 * Returns one face for each person in the video: their largest good one, or those at `decidedLocations`, so that a
 * user's decisions find the same faces again.
 */
export async function readVideoFaces(
  path: string,
  decidedLocations: readonly FaceLocation[],
  options: PhotoOptions,
  pool?: PhotoPool,
): Promise<MediaFaces> {
  const info = await probeVideo(path)
  const frameRate = Math.min(FRAMES_PER_SECOND, MAX_FRAME_COUNT / (info.duration ?? 1))
  const facesByFrame = mapInOrder(
    readVideoFrames(path, { ...info, frameRate }),
    async ({ time, picture }) =>
      (await dispatchPhoto(picture, options, pool)).faces.map((face) => ({
        ...toDetectedFace(face, time),
        imageKey: time,
      })),
    { concurrency: pool?.size ?? 1 },
  )
  const clusters = clusterFaces((await Array.fromAsync(facesByFrame)).flat(), { findNeighbors })
  const faces = clusters.flatMap((cluster) => {
    const decided = cluster.filter((face) =>
      decidedLocations.some((location) => computeOverlap(face, location)),
    )
    if (decided.length > 0) return decided
    return cluster
      .filter(({ isPoor }) => !isPoor)
      .toSorted((a, b) => computeArea(b) - computeArea(a))
      .slice(0, 1)
  })
  return { width: info.width, height: info.height, faces }
}

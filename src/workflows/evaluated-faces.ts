import type { Dataset } from '../datasets/index.ts'
import type { EvaluatedFace } from '../evaluation/index.ts'
import type { Picture, Size } from '../image/index.ts'
import { type MethodName, resolveTrainOptions } from '../recognition/index.ts'
import { collectFaces, type PhotoReport, requireLabeledFaces } from './labeled-photos.ts'
import { pickWorkflowOptions, type WorkflowOptions } from './options.ts'
import { readFaces } from './read-faces.ts'

export interface EvaluatedFacesOptions extends WorkflowOptions {
  /** The methods that will be evaluated. The default is `neural` alone. */
  readonly methods?: readonly MethodName[]
  readonly cropped?: boolean
  readonly size?: Size
}

const BLANK_IMAGE: Picture = { width: 1, height: 1, channels: 1, data: new Uint8Array(1) }

/**
 * Reads one face for each readable image of `dataset`, and marks the images in which none was detected. It
 * always takes the main face: choosing the face that agrees with the label, as training does, would leak the
 * label into the test.
 */
export async function readEvaluatedFaces(
  dataset: Dataset,
  options: EvaluatedFacesOptions = {},
): Promise<{ faces: EvaluatedFace[]; report?: PhotoReport }> {
  const { methods = ['neural'], onProgress } = options
  const cropped = options.cropped || dataset.cropped
  const describe = methods.includes('neural')
  // With several methods, each resizes separately, so that one method's size does not blur another's input.
  // The embedding model's input size is too small for the images in a report.
  const size =
    methods.length === 1 && !describe
      ? resolveTrainOptions({ method: methods[0], size: options.size }).size
      : undefined
  if (cropped && !describe) return { faces: await readFaces(dataset, { size, onProgress }) }

  const collected = await collectFaces(dataset, {
    ...pickWorkflowOptions(options),
    cropped,
    size,
    describe,
    keep: 'main',
  })
  requireLabeledFaces(collected)
  const unreadable = new Set(collected.report.unreadable.map(({ file }) => file))
  const faces: EvaluatedFace[] = []
  for (const [index, { picture, ...entry }] of collected.entries.entries()) {
    if (unreadable.has(entry.name)) continue
    if (picture) faces.push({ ...entry, picture })
    else if (cropped) {
      // Only the embedding model needs landmarks in a cropped face.
      const [unalignedFace] = await readFaces({ ...dataset, samples: [dataset.samples[index]] }, { size })
      faces.push({ ...unalignedFace, missedBy: ['neural'] })
    } else faces.push({ ...entry, picture: BLANK_IMAGE, missedBy: methods })
  }
  return { faces, report: { ...collected.report, leftOut: [] } }
}

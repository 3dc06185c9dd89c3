/** One partition of a gallery index, small enough to rebuild between two camera frames. */
import type { Embedding, ScoreProfile } from '../../face/index.ts'
import { computeSquaredDistanceToRow } from '../../linalg/index.ts'
import { EmbeddingMatcher } from './embedding-matcher.ts'
import { Gallery } from './gallery.ts'
import { computeMeanEmbedding, type MeanEmbedding } from './mean-embedding.ts'

export interface GalleryEntry {
  readonly personId: string
  readonly templateId: string
  readonly groups: readonly string[]
  readonly mean: MeanEmbedding
  /** One of the person's embeddings, which calibration uses as an impostor probe. */
  readonly sample: Embedding
}

export interface GalleryMatch {
  readonly personId: string
  readonly templateId: string
  /** The matcher's score. */
  readonly distance: number
}

/** The people to search: everyone, or the members of any of these groups. */
export type GroupFilter = readonly string[] | 'everyone'

export const createGalleryEntry = (
  fields: Omit<GalleryEntry, 'mean' | 'sample'>,
  embeddings: readonly Embedding[],
): GalleryEntry => ({ ...fields, mean: computeMeanEmbedding(embeddings), sample: embeddings[0] })

export class GalleryShard {
  /** One entry per row of the matcher's gallery. */
  readonly entries: readonly GalleryEntry[]
  readonly matcher: EmbeddingMatcher
  readonly #rowsByFilter: Map<string, number[]> = new Map()

  constructor(entries: readonly GalleryEntry[], profile: ScoreProfile) {
    const cols = entries[0].mean.vector.length
    const data = new Float32Array(entries.length * cols)
    entries.forEach(({ mean }, row) => data.set(mean.vector, row * cols))
    const gallery = new Gallery(
      { data, rows: entries.length, cols },
      entries.map(({ personId }) => personId),
      'cosine',
    )
    this.entries = entries
    this.matcher = new EmbeddingMatcher(
      gallery,
      profile,
      entries.map(({ mean }) => mean.imageCount),
    )
  }

  getRows(filter: GroupFilter): readonly number[] {
    const key = JSON.stringify(filter)
    if (!this.#rowsByFilter.has(key)) {
      const groups = new Set(filter)
      const isIncluded = (row: number): boolean =>
        filter === 'everyone' || this.entries[row].groups.some((group) => groups.has(group))
      this.#rowsByFilter.set(key, [...this.entries.keys()].filter(isIncluded))
    }
    return this.#rowsByFilter.get(key)!
  }

  compare(probe: MeanEmbedding, row: number): GalleryMatch {
    const { personId, templateId } = this.entries[row]
    const cosineDistance = computeSquaredDistanceToRow(probe.vector, this.matcher.gallery.means, row) / 2
    return { personId, templateId, distance: this.matcher.createScorer(probe, 'mean')(row, cosineDistance) }
  }
}

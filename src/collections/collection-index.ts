/** One collection in memory: the mean embedding of each subject, kept in step with the database. */
import { setImmediate } from 'node:timers/promises'
import { Mutex } from 'async-mutex'
import { dequantizeEmbedding, type Embedding, quantizeEmbedding } from '../face/index.ts'
import {
  computeMeanEmbedding,
  computeThreshold,
  createGalleryEntry,
  type GalleryEntry,
  GalleryIndex,
  SHORTLIST_SIZE,
} from '../recognition/index.ts'
import { decryptExample } from './examples.ts'
import { computeSimilarity, FALSE_ACCEPT_RATE, type Similarity } from './similarity.ts'
import { type CollectionStore, type CollectionTables, requireCollection } from './store.ts'
import { VectorTable } from './vector-table.ts'

/** The number of subjects that calibrate the threshold and form the cohort. */
const SAMPLE_SIZE = 1000
const PAGE_SIZE = 250

export interface SubjectMatch extends Similarity {
  readonly subject: string
}

type SubjectRow = Pick<CollectionTables['subjects'], 'id' | 'name' | 'revision'>

/** The subjects that have examples, all from the embedding model `sample.descriptor`. */
interface IndexState {
  revision: number
  sample: GalleryIndex
  means?: VectorTable
  readonly subjects: Map<string, { readonly name: string; readonly imageCount: number }>
}

export class CollectionIndex {
  readonly #store: CollectionStore
  readonly #collectionId: string
  readonly #mutex = new Mutex()
  #state: IndexState | undefined

  constructor(store: CollectionStore, collectionId: string) {
    this.#store = store
    this.#collectionId = collectionId
  }

  /** The `count` most similar subjects for `probe`, best first. Every change committed before the call is seen. */
  search(probe: Embedding, count: number): Promise<SubjectMatch[]> {
    return this.#mutex.runExclusive(async () => {
      await this.#synchronize()
      const { descriptor } = probe
      if (!this.#state?.means || this.#state.sample.descriptor !== descriptor) return []
      const { means, sample, subjects } = this.#state
      const threshold = computeThreshold(sample.impostorDistribution, FALSE_ACCEPT_RATE, means.size)
      const probeMean = computeMeanEmbedding([probe])
      return (await means.search(probe.vector, count + SHORTLIST_SIZE))
        .map((id) => {
          const { name, imageCount } = subjects.get(id)!
          const vector = dequantizeEmbedding({ descriptor, vector: means.get(id) }).embedding
          return { name, distance: sample.score(probeMean, id, { descriptor, vector, imageCount }) }
        })
        .toSorted((a, b) => a.distance - b.distance)
        .slice(0, count)
        .map(({ name, distance }) => ({
          subject: name,
          ...computeSimilarity(descriptor, distance, threshold),
        }))
    })
  }

  /** Applies pending changes if the index is loaded, so that erased embeddings also leave memory. */
  refresh(): Promise<void> {
    return this.#mutex.runExclusive(() => this.#state && this.#synchronize())
  }

  async #synchronize(): Promise<void> {
    const { db } = this.#store
    // Read first: a later change is then loaded again by the next call.
    const { descriptor, revision } = await requireCollection(db, this.#collectionId)
    if (this.#state?.sample.descriptor !== descriptor) this.#state = undefined
    if (descriptor === null) return
    const state = (this.#state ??= {
      revision: 0,
      sample: GalleryIndex.createEmpty(descriptor),
      subjects: new Map(),
    })
    for (let last: SubjectRow | undefined; state.revision < revision; await setImmediate()) {
      const rows = await db
        .selectFrom('subjects')
        .select(['id', 'name', 'revision'])
        .where('collectionId', '=', this.#collectionId)
        .where(({ eb, refTuple, tuple }) =>
          last
            ? eb(refTuple('revision', 'id'), '>', tuple(last.revision, last.id))
            : eb('revision', '>', state.revision),
        )
        .orderBy('revision')
        .orderBy('id')
        .limit(PAGE_SIZE)
        .execute()
      if (rows.length > 0) await this.#loadSubjects(state, rows)
      last = rows.at(-1)
      if (rows.length < PAGE_SIZE) state.revision = revision
    }
  }

  async #loadSubjects(state: IndexState, rows: readonly SubjectRow[]): Promise<void> {
    const { descriptor } = state.sample
    const ids = rows.map(({ id }) => id)
    const examples = await this.#store.db
      .selectFrom('examples')
      .select(['id', 'subjectId', 'sealed'])
      .where('subjectId', 'in', ids)
      .execute()
    const examplesBySubject = Map.groupBy(examples, ({ subjectId }) => subjectId)
    const sampleChanges = new Map<string, GalleryEntry | null>()
    let vacancyCount = SAMPLE_SIZE - state.sample.count()
    for (const { id, name } of rows) {
      const embeddings = examplesBySubject.get(id)?.map((row) => decryptExample(this.#store, row, descriptor))
      if (name === null || !embeddings) {
        state.means?.delete(id)
        state.subjects.delete(id)
        sampleChanges.set(id, null)
        continue
      }
      const entry = createGalleryEntry({ personId: id, templateId: id, groups: [] }, embeddings)
      const { vector, imageCount } = entry.mean
      state.means ??= new VectorTable(vector.length)
      state.means.set(id, quantizeEmbedding(descriptor, vector).vector)
      state.subjects.set(id, { name, imageCount })
      if (state.sample.has(id) || vacancyCount-- > 0) sampleChanges.set(id, entry)
    }
    state.sample = await state.sample.withChanges(sampleChanges)
  }
}

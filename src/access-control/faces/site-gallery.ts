/**
 * The enrolled people of a site, in one index per embedding model. Templates cannot be converted between models,
 * so each person is matched with their primary template: the one from the most accurate model that they have.
 */
import { type GalleryEntry, GalleryIndex, type GroupFilter } from '../../recognition/index.ts'

/** A pseudo-group that holds the primary templates of an index. No real group has an empty id. */
const PRIMARY_GROUP = ''

/** Selects the primary templates of the people in `filter`. Other templates belong to no group. */
export const toPrimaryFilter = (filter: GroupFilter): GroupFilter =>
  filter === 'everyone' ? [PRIMARY_GROUP] : filter

/** Immutable. */
export class SiteGallery {
  /** Most accurate model first. Each index also holds the templates that are not primary. */
  readonly indexes: readonly GalleryIndex[]

  private constructor(indexes: readonly GalleryIndex[]) {
    this.indexes = indexes
  }

  /** `descriptors` are the ids of the available embedding models, most accurate first. */
  static createEmpty(descriptors: readonly string[]): SiteGallery {
    return new SiteGallery(descriptors.map((descriptor) => GalleryIndex.createEmpty(descriptor)))
  }

  get descriptors(): string[] {
    return this.indexes.map(({ descriptor }) => descriptor)
  }

  get personIds(): string[] {
    return [...new Set(this.indexes.flatMap(({ entries }) => entries.map(({ personId }) => personId)))]
  }

  /** The number of people in `filter`. */
  count(filter: GroupFilter = 'everyone'): number {
    return this.indexes.reduce((sum, index) => sum + index.count(toPrimaryFilter(filter)), 0)
  }

  /** The indexes that hold a primary template. A door embeds its frames only with their models. */
  getActiveIndexes(): GalleryIndex[] {
    return this.indexes.filter((index) => index.count(toPrimaryFilter('everyone')) > 0)
  }

  /** Returns a gallery in which each of these people has exactly the given entries, one per model. */
  async withChanges(changes: ReadonlyMap<string, readonly GalleryEntry[]>): Promise<SiteGallery> {
    const changesByIndex = this.indexes.map(() => new Map<string, GalleryEntry | null>())
    for (const [personId, entries] of changes) {
      const ranked = this.indexes.map(({ descriptor }) =>
        entries.find(({ mean }) => mean.descriptor === descriptor),
      )
      const primary = ranked.find(Boolean)
      for (const [rank, entry] of ranked.entries()) {
        const groups = entry && entry === primary ? [PRIMARY_GROUP, ...entry.groups] : []
        changesByIndex[rank].set(personId, entry ? { ...entry, groups } : null)
      }
    }
    return new SiteGallery(
      await Array.fromAsync(this.indexes, (index, rank) => index.withChanges(changesByIndex[rank])),
    )
  }
}

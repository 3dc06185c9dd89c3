/**
 * Keeps the in-memory gallery synchronized with the database, which other servers may be changing, and with the
 * embedding models that are installed on this server.
 */
import { Mutex } from 'async-mutex'
import { iterateBatches } from '../../database/index.ts'
import { createGalleryEntry, type GalleryEntry } from '../../recognition/index.ts'
import { listAvailableDescriptors } from '../../workflows/index.ts'
import type { Database, Site } from '../context.ts'
import type { TemplateStatus } from '../people/queries.ts'
import { SiteGallery } from './site-gallery.ts'
import { decryptTemplate, type EncryptedTemplate } from './templates.ts'

/** Attempts do not wait for a change to more people than this to load. */
const BULK_CHANGE_SIZE = 500

export interface GallerySnapshot extends TemplateStatus {
  readonly gallery: SiteGallery
  /** The value of `site.revision` that has been loaded, or −1. */
  readonly revision: number
}

const createEmptySnapshot = (descriptors: readonly string[]): GallerySnapshot => ({
  gallery: SiteGallery.createEmpty(descriptors),
  revision: -1,
  unusableIds: new Set(),
  preferredDescriptor: descriptors[0],
})

export class GalleryCache {
  #snapshot: GallerySnapshot | undefined
  readonly #site: Site
  readonly #listDescriptors: () => readonly string[]
  readonly #mutex: Mutex = new Mutex()
  #isLoadingBulk: boolean = false

  /** `listDescriptors` returns the ids of the embedding models that can run now, most accurate first. */
  constructor(site: Site, listDescriptors: () => readonly string[] = listAvailableDescriptors) {
    this.#site = site
    this.#listDescriptors = listDescriptors
  }

  /**
   * The snapshot with every change committed so far. Passing `erasedPersonId` saves a scan for a person who was
   * just erased.
   */
  getCurrent(erasedPersonId?: string): Promise<GallerySnapshot> {
    return this.#mutex.runExclusive(async () => {
      try {
        return (this.#snapshot = await this.#loadChanges(
          this.#site.db,
          (personCount) => (this.#isLoadingBulk = personCount > BULK_CHANGE_SIZE),
          erasedPersonId,
        ))
      } finally {
        this.#isLoadingBulk = false
      }
    })
  }

  /**
   * Like `getCurrent`, but returns the previous snapshot while a bulk change loads. That is safe, since a grant
   * rechecks the database.
   */
  async getRecent(): Promise<GallerySnapshot> {
    return (this.#isLoadingBulk && this.#snapshot) || this.getCurrent()
  }

  /**
   * The snapshot as the transaction `trx` sees it. Call `getCurrent` beforehand, so that little is loaded inside
   * the transaction.
   */
  getInTransaction(trx: Database): Promise<GallerySnapshot> {
    return this.#loadChanges(trx)
  }

  async #loadChanges(
    db: Database,
    onChangeCount?: (personCount: number) => void,
    erasedPersonId?: string,
  ): Promise<GallerySnapshot> {
    const descriptors = this.#listDescriptors()
    // Installing or removing a model can change everyone's primary template, so everything is loaded again.
    const previous =
      this.#snapshot?.gallery.descriptors.join() === descriptors.join()
        ? this.#snapshot
        : createEmptySnapshot(descriptors)
    // Read first: any change during loading has a later revision, and is loaded again next time.
    const { revision } = await db.selectFrom('site').select('revision').executeTakeFirstOrThrow()
    if (revision === previous.revision) return previous
    const changed = await db
      .selectFrom('people')
      .select('id')
      .where('revision', '>', previous.revision)
      .execute()
    if (erasedPersonId) changed.push({ id: erasedPersonId })
    onChangeCount?.(changed.length)
    const changes = new Map<string, GalleryEntry[]>(changed.map(({ id }) => [id, []]))
    const unusableIds = previous.unusableIds.difference(changes)
    for await (const ids of iterateBatches([...changes.keys()])) {
      for (const [personId, entries] of await this.#loadEntries(db, ids, descriptors)) {
        changes.set(personId, entries)
        if (entries.length === 0) unusableIds.add(personId)
      }
    }
    const gallery = await previous.gallery.withChanges(changes)
    return removeErased(db, { ...previous, gallery, unusableIds, revision })
  }

  /** For each of `ids` who is enrolled, the entries of their templates that this server can use. */
  async #loadEntries(
    db: Database,
    ids: string[],
    descriptors: readonly string[],
  ): Promise<[personId: string, entries: GalleryEntry[]][]> {
    const templates = await db
      .selectFrom('templates')
      .selectAll()
      .where('personId', 'in', ids)
      .orderBy('id')
      .execute()
    const memberships = await db.selectFrom('memberships').selectAll().where('personId', 'in', ids).execute()
    const membershipsByPerson = Map.groupBy(memberships, ({ personId }) => personId)
    const active = templates.filter(({ status }) => status === 'active')
    return [...Map.groupBy(active, ({ personId }) => personId)].map(([personId, rows]) => {
      const groups = membershipsByPerson.get(personId)?.map(({ groupId }) => groupId) ?? []
      const fields = { personId, templateId: rows[0].id, groups }
      const usable = rows.filter(({ descriptor }) => descriptors.includes(descriptor))
      return [personId, usable.flatMap((template) => this.#decryptEntry(template, fields) ?? [])]
    })
  }

  /** Returns undefined for a damaged row, so that it cannot disable every door. */
  #decryptEntry(
    template: EncryptedTemplate,
    fields: Pick<GalleryEntry, 'personId' | 'templateId' | 'groups'>,
  ): GalleryEntry | undefined {
    try {
      return createGalleryEntry(fields, decryptTemplate(this.#site, template))
    } catch {
      return undefined
    }
  }
}

/** An erased person leaves no row with a revision, so erasures are detected from the number of enrolled people. */
async function removeErased(db: Database, snapshot: GallerySnapshot): Promise<GallerySnapshot> {
  const { gallery, unusableIds } = snapshot
  const active = db.selectFrom('templates').where('status', '=', 'active')
  const { count } = await active
    .select((eb) => eb.fn.count('personId').distinct().as('count'))
    .executeTakeFirstOrThrow()
  if (Number(count) === gallery.count() + unusableIds.size) return snapshot
  const present = new Set((await active.select('personId').execute()).map(({ personId }) => personId))
  const erased = gallery.personIds.filter((personId) => !present.has(personId))
  return {
    ...snapshot,
    gallery: await gallery.withChanges(new Map(erased.map((personId) => [personId, []]))),
    unusableIds: unusableIds.intersection(present),
  }
}

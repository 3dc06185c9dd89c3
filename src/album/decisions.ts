/** A user's decisions about people and faces. Each is one transaction, with its undo step. */
import { sql } from 'kysely'
import { z } from 'zod'
import { quote, ServiceError } from '../core/index.ts'
import {
  findPersonByName,
  getNameKey,
  insertConfirmedPerson,
  MAX_NAME_LENGTH,
  normalizeName,
} from './people.ts'
import type { AlbumDatabase, AlbumTransaction, FaceRow, PersonRow } from './schema.ts'
import { type AlbumStore, scrubStore, toIdList } from './store.ts'
import type { AlbumDecision, DecisionResult } from './types.ts'
import { popUndoStep, pushUndoStep, type Snapshot, takeSnapshot } from './undo.ts'

const idSchema = z.int().positive()
const idsSchema = z.array(idSchema).min(1)
const nameSchema = z.string().overwrite(normalizeName).min(1, 'Give a name').max(MAX_NAME_LENGTH)

const decisionSchema: z.ZodType<AlbumDecision> = z.discriminatedUnion('action', [
  z.strictObject({ action: z.literal('name'), personId: idSchema, name: nameSchema }),
  z.strictObject({ action: z.literal('merge'), personIds: idsSchema.min(2) }),
  z.strictObject({ action: z.literal('separate'), personId: idSchema, otherId: idSchema }),
  z.strictObject({ action: z.enum(['hide', 'show']), personIds: idsSchema }),
  z.strictObject({ action: z.literal('assign'), faceIds: idsSchema, name: nameSchema }),
  z.strictObject({ action: z.literal('reject'), faceIds: idsSchema, personId: idSchema }),
  z.strictObject({ action: z.enum(['split', 'dismiss', 'restore']), faceIds: idsSchema }),
])

const formatCount = ({ length }: readonly unknown[], noun: string): string =>
  `${length} ${noun}${length === 1 ? '' : 's'}`

const formatPerson = ({ name }: PersonRow): string => name ?? 'an unnamed group'

const createStaleError = (kind: string, id: number): ServiceError =>
  new ServiceError(
    'not-found',
    `The album has no ${kind} with the id ${id}. It may have been merged or removed.`,
  )

/** Applies one decision to the rows of `snapshot`, which must hold every row that the decision names. */
class DecisionWriter {
  readonly #trx: AlbumTransaction
  readonly #snapshot: Snapshot

  constructor(trx: AlbumTransaction, snapshot: Snapshot) {
    this.#trx = trx
    this.#snapshot = snapshot
  }

  /** `namesake` is the person who already has `decision.name`. */
  async apply(decision: AlbumDecision, namesake: PersonRow | undefined): Promise<DecisionResult> {
    switch (decision.action) {
      case 'name': {
        const { personId, name } = decision
        if (namesake && namesake.id !== personId) return this.#merge([namesake.id, personId])
        await this.#confirmPerson(personId)
        await this.#updatePerson(personId, { name, name_key: getNameKey(name) })
        return { description: `Named ${name}`, personId }
      }
      case 'merge':
        return this.#merge([...new Set(decision.personIds)])
      case 'separate': {
        const { personId, otherId } = decision
        if (personId === otherId) throw new ServiceError('invalid', 'personId and otherId must differ.')
        await this.#exclude(this.#getFaceIds(otherId), personId)
        return { description: `Kept a group apart from ${formatPerson(this.#getPerson(personId))}`, personId }
      }
      case 'hide':
      case 'show': {
        const isHidden = decision.action === 'hide'
        for (const id of decision.personIds) {
          await this.#confirmPerson(id)
          await this.#updatePerson(id, { is_hidden: isHidden ? 1 : 0 })
        }
        return { description: `${isHidden ? 'Hid' : 'Showed'} ${formatCount(decision.personIds, 'group')}` }
      }
      case 'assign': {
        const { id: personId, name } = namesake ?? (await this.#createPerson(decision.name))
        await this.#assignFaces(decision.faceIds, personId)
        return { description: `Confirmed ${formatCount(decision.faceIds, 'face')} as ${name}`, personId }
      }
      case 'split': {
        for (const { id } of this.#snapshot.people) await this.#confirmPerson(id)
        const { id: personId } = await this.#createPerson(null)
        await this.#assignFaces(decision.faceIds, personId)
        return { description: `Split ${formatCount(decision.faceIds, 'face')} into a new group`, personId }
      }
      case 'reject': {
        const { faceIds, personId } = decision
        const memberIds = new Set(this.#getFaceIds(personId))
        await this.#exclude(faceIds, personId)
        await this.#updateFaces([...memberIds.intersection(new Set(faceIds))], null, 'automatic')
        const person = formatPerson(this.#getPerson(personId))
        return { description: `Rejected ${formatCount(faceIds, 'face')} as ${person}`, personId }
      }
      case 'dismiss':
        await this.#updateFaces(decision.faceIds, null, 'dismissed')
        return { description: `Dismissed ${formatCount(decision.faceIds, 'face')}` }
      case 'restore': {
        const dismissed = this.#snapshot.faces
          .filter(({ status }) => status === 'dismissed')
          .map(({ id }) => id)
        await this.#updateFaces(dismissed, null, 'automatic')
        return { description: `Restored ${formatCount(dismissed, 'face')}` }
      }
    }
  }

  #getPerson(personId: number): PersonRow {
    return this.#snapshot.people.find(({ id }) => id === personId)!
  }

  #getFaceIds(personId: number): number[] {
    return this.#snapshot.faces.filter((face) => face.person_id === personId).map(({ id }) => id)
  }

  async #createPerson(name: string | null): Promise<PersonRow> {
    const person = await insertConfirmedPerson(this.#trx, name)
    this.#snapshot.createdPersonIds.push(person.id)
    return person
  }

  async #updatePerson(id: number, values: Partial<PersonRow>): Promise<void> {
    await this.#trx.updateTable('people').set(values).where('id', '=', id).execute()
  }

  async #updateFaces(
    ids: readonly number[],
    personId: number | null,
    status: FaceRow['status'],
  ): Promise<void> {
    await this.#trx
      .updateTable('faces')
      .set({ person_id: personId, status, has_xmp_conflict: 0, is_compared: 0 })
      .where('id', 'in', toIdList(ids))
      .execute()
  }

  /** The first decision about a group also confirms the faces that it then has. */
  async #confirmPerson(id: number): Promise<void> {
    if (this.#getPerson(id).is_confirmed) return
    await this.#updatePerson(id, { is_confirmed: 1 })
    await this.#trx.updateTable('faces').set({ status: 'confirmed' }).where('person_id', '=', id).execute()
  }

  async #assignFaces(faceIds: readonly number[], personId: number): Promise<void> {
    await this.#updateFaces(faceIds, personId, 'confirmed')
    await this.#trx
      .deleteFrom('exclusions')
      .where('person_id', '=', personId)
      .where('face_id', 'in', toIdList(faceIds))
      .execute()
  }

  async #exclude(faceIds: readonly number[], personId: number): Promise<void> {
    await this.#confirmPerson(personId)
    await sql`insert or ignore into exclusions select value, ${personId} from ${toIdList(faceIds)}`.execute(
      this.#trx,
    )
  }

  /** The first named one of `personIds`, or else the first, takes the faces and exclusions of the others. */
  async #merge(personIds: readonly number[]): Promise<DecisionResult> {
    const people = personIds.map((id) => this.#getPerson(id))
    const target = people.find(({ name }) => name !== null) ?? people[0]
    const sourceIds = personIds.filter((id) => id !== target.id)
    await this.#confirmPerson(target.id)
    await sql`
      insert or ignore into exclusions select face_id, ${target.id} from exclusions
      where person_id in ${toIdList(sourceIds)}
        and face_id not in ${toIdList(this.#getFaceIds(target.id))}`.execute(this.#trx)
    await this.#assignFaces(
      sourceIds.flatMap((id) => this.#getFaceIds(id)),
      target.id,
    )
    await this.#trx.deleteFrom('people').where('id', 'in', toIdList(sourceIds)).execute()
    return {
      description: `Merged ${formatCount(sourceIds, 'group')} into ${formatPerson(target)}`,
      personId: target.id,
    }
  }
}

function writeDecision<T>(store: AlbumStore, callback: (trx: AlbumTransaction) => Promise<T>): Promise<T> {
  return store.write(async (trx) => {
    await trx
      .updateTable('settings')
      .set((eb) => ({ decision_count: eb('decision_count', '+', 1) }))
      .execute()
    return callback(trx)
  })
}

export async function applyDecision(store: AlbumStore, input: AlbumDecision): Promise<DecisionResult> {
  const { data: decision, error } = decisionSchema.safeParse(input)
  if (error) {
    const [{ path, message }] = error.issues
    throw new ServiceError('invalid', `The decision is invalid at ${quote(path.join('.'))}: ${message}.`)
  }
  const fields: {
    faceIds?: readonly number[]
    personIds?: readonly number[]
    personId?: number
    otherId?: number
  } & Pick<AlbumDecision, 'action'> = decision
  const { faceIds = [], personIds = [], personId, otherId } = fields
  return writeDecision(store, async (trx) => {
    const namesake = 'name' in decision ? await findPersonByName(trx, decision.name) : undefined
    const allPersonIds = [...personIds, personId, otherId, namesake?.id].filter((id) => id !== undefined)
    const snapshot = await takeSnapshot(trx, faceIds, allPersonIds)
    const knownFaceIds = new Set(
      snapshot.faces.filter(({ status }) => status !== 'forgotten').map(({ id }) => id),
    )
    for (const id of faceIds) if (!knownFaceIds.has(id)) throw createStaleError('face', id)
    for (const id of allPersonIds)
      if (!snapshot.people.some((person) => person.id === id)) throw createStaleError('person', id)
    const result = await new DecisionWriter(trx, snapshot).apply(decision, namesake)
    await pushUndoStep(trx, result.description, snapshot)
    return result
  })
}

export const undoDecision = (store: AlbumStore): Promise<string | null> => writeDecision(store, popUndoStep)

async function requirePerson(db: AlbumDatabase, person: number | string): Promise<PersonRow> {
  const row =
    typeof person === 'string'
      ? await findPersonByName(db, person)
      : await db.selectFrom('people').selectAll().where('id', '=', person).executeTakeFirst()
  if (row) return row
  throw typeof person === 'string'
    ? new ServiceError('not-found', `The album has nobody named ${quote(person)}.`)
    : createStaleError('person', person)
}

/**
 * Erases a person's name, embeddings and thumbnails, and the undo log. The boxes of their faces stay, so that a scan
 * does not add those faces again. Returns the number of faces.
 */
export async function forgetPerson(store: AlbumStore, person: number | string): Promise<number> {
  const faceCount = await writeDecision(store, async (trx) => {
    const { id, name } = await requirePerson(trx, person)
    const faceIds = trx.selectFrom('faces').select('id').where('person_id', '=', id)
    await trx.deleteFrom('embeddings').where('face_id', 'in', faceIds).execute()
    await trx.deleteFrom('thumbnails').where('face_id', 'in', faceIds).execute()
    await sql`
      update faces set xmp_name = ''
      where xmp_name = ${name} or (person_id = ${id} and xmp_name is not null)`.execute(trx)
    const { numUpdatedRows } = await trx
      .updateTable('faces')
      .set({ status: 'forgotten', person_id: null })
      .where('person_id', '=', id)
      .executeTakeFirstOrThrow()
    await trx.deleteFrom('people').where('id', '=', id).execute()
    await trx.deleteFrom('undo_log').execute()
    return Number(numUpdatedRows)
  })
  await scrubStore(store)
  return faceCount
}

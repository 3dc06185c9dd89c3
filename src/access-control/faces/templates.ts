/**
 * An enrollment has one template per embedding model, which holds the embeddings of all its photos. A person has at
 * most one active and one pending enrollment, and the lowest of its templates' ids identifies it. A template's
 * encryption authenticates the row id and the person id.
 */
import { randomUUID } from 'node:crypto'
import type { Embedding } from '../../face/index.ts'
import type { Site, Transaction } from '../context.ts'
import type { Tables } from '../storage/schema.ts'

export type Template = Tables['templates']
export type EncryptedTemplate = Omit<Template, 'status' | 'createdAt'>

export interface Enrollment {
  readonly personId: string
  /** One list per embedding model, with one embedding per photo. */
  readonly embeddingsByModel: readonly (readonly Embedding[])[]
}

export const getTemplateAssociatedData = ({ id, personId }: Pick<Template, 'id' | 'personId'>): string =>
  `template:${id}:${personId}`

export function encryptTemplate(
  site: Site,
  personId: string,
  status: Template['status'],
  embeddings: readonly Embedding[],
): Template {
  const id = randomUUID()
  const plaintext = Buffer.concat(embeddings.map(({ vector }) => vector))
  return {
    id,
    personId,
    status,
    descriptor: embeddings[0].descriptor,
    count: embeddings.length,
    sealed: site.keys.encrypt(plaintext, getTemplateAssociatedData({ id, personId })),
    createdAt: site.clock(),
  }
}

export function decryptTemplate(site: Site, template: EncryptedTemplate): Embedding[] {
  const plaintext = site.keys.decrypt(template.sealed, getTemplateAssociatedData(template))
  const length = plaintext.length / template.count
  const embeddings: Embedding[] = []
  for (let i = 0; i < template.count; i++)
    embeddings.push({
      descriptor: template.descriptor,
      vector: plaintext.subarray(i * length, (i + 1) * length),
    })
  return embeddings
}

/** Replaces the person's enrollment of this `status`, for every model. An active one also replaces a pending one. */
export async function storeEnrollment(
  site: Site,
  trx: Transaction,
  status: Template['status'],
  { personId, embeddingsByModel }: Enrollment,
): Promise<void> {
  await trx
    .deleteFrom('templates')
    .where('personId', '=', personId)
    .$if(status === 'pending', (query) => query.where('status', '=', 'pending'))
    .execute()
  const createdAt = site.clock()
  const templates = embeddingsByModel.map((embeddings) => ({
    ...encryptTemplate(site, personId, status, embeddings),
    createdAt,
  }))
  await trx.insertInto('templates').values(templates).execute()
}

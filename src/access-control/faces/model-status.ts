/** Reports the progress of a site's move to a new embedding model. */
import { z } from 'zod'
import { bundledEmbeddingModel } from '../../workflows/index.ts'
import type { Site } from '../context.ts'
import { selectPeople } from '../people/queries.ts'
import type { Services } from './services.ts'

/** The state on the server that responds. Models are installed on each server separately. */
export const modelStatusSchema = z.object({
  /** Id of the most accurate embedding model on this server. */
  embeddingModel: z.string(),
  /** Whether that is the bundled model, so that `facespace models install` would improve recognition. */
  isBundled: z.boolean(),
  /** Number of people who are matched with a less accurate model until they enroll again. */
  outdated: z.number(),
  /** Models that people are enrolled with, but that this server lacks. */
  missingModels: z.array(z.object({ embeddingModel: z.string(), people: z.number() })),
})
export type ModelStatus = z.infer<typeof modelStatusSchema>

export async function getModelStatus(
  { db }: Site,
  { galleries }: Pick<Services, 'galleries'>,
): Promise<ModelStatus> {
  const snapshot = await galleries.getRecent()
  const { outdated } = await selectPeople(db, { only: 'outdated' }, snapshot)
    .select((eb) => eb.fn.countAll().as('outdated'))
    .executeTakeFirstOrThrow()
  const missing = await db
    .selectFrom('templates')
    .select((eb) => ['descriptor', eb.fn.countAll().as('count')])
    .where('status', '=', 'active')
    .where('descriptor', 'not in', snapshot.gallery.descriptors)
    .groupBy('descriptor')
    .orderBy('descriptor')
    .execute()
  return {
    embeddingModel: snapshot.preferredDescriptor,
    isBundled: snapshot.preferredDescriptor === bundledEmbeddingModel.id,
    outdated: Number(outdated),
    missingModels: missing.map(({ descriptor, count }) => ({
      embeddingModel: descriptor,
      people: Number(count),
    })),
  }
}

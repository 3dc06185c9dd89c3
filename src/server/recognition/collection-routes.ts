/** The routes that manage a collection's subjects and examples. */
import { z } from 'zod'
import {
  addExample,
  addSubject,
  createNoExampleError,
  deleteAllSubjects,
  deleteExamples,
  deleteSubject,
  type Example,
  listExamples,
  listSubjects,
  renameSubject,
} from '../../collections/index.ts'
import { InputError } from '../../core/index.ts'
import { defineRoute, type Route } from '../route.ts'
import { IMAGE_BODY_LIMIT } from './limits.ts'
import {
  exampleQuerySchema,
  exampleSchema,
  faceQuerySchema,
  fileBodySchema,
  imageIdParamsSchema,
  imageIdSchema,
  subjectFieldSchema,
  subjectSchema,
} from './schemas.ts'
import type { RecognitionService } from './service.ts'

const PAGE_SIZE = { default: 20, max: 10_000 }
const permission = 'collection:use'
const deletedCountSchema = z.object({ deleted: z.number() })
const EMPTY_IMAGE = {
  summary: 'Answer with no bytes, as for an image that is not found: images are not stored',
  produces: 'application/octet-stream',
  response: z.string(),
  handle: (): string => '',
}

const toExampleFields = ({ id, subject }: Example): z.infer<typeof exampleSchema> => ({
  image_id: id,
  subject,
})

export const createSubjectRoutes = ({ store }: RecognitionService): Route[] => [
  defineRoute('GET /api/v1/recognition/subjects', {
    summary: 'List subjects',
    permission,
    response: z.object({ subjects: z.array(z.string()) }),
    handle: async ({ actor }) => ({ subjects: await listSubjects(store, actor.collectionId) }),
  }),
  defineRoute('POST /api/v1/recognition/subjects', {
    summary: 'Add a subject',
    permission,
    body: subjectFieldSchema,
    status: 201,
    response: subjectFieldSchema,
    handle: ({ actor, body }) => addSubject(store, actor.collectionId, body.subject).then(() => body),
  }),
  defineRoute('PUT /api/v1/recognition/subjects/:subject', {
    summary: 'Rename a subject, or merge it into another',
    permission,
    params: subjectFieldSchema,
    body: subjectFieldSchema,
    response: z.object({ updated: z.boolean() }),
    handle: async ({ actor, params, body }) => ({
      updated: await renameSubject(store, actor.collectionId, params.subject, body.subject),
    }),
  }),
  defineRoute('DELETE /api/v1/recognition/subjects/:subject', {
    summary: 'Erase a subject and its examples',
    permission,
    params: subjectFieldSchema,
    response: subjectFieldSchema,
    handle: ({ actor, params }) =>
      deleteSubject(store, actor.collectionId, params.subject).then(() => params),
  }),
  defineRoute('DELETE /api/v1/recognition/subjects', {
    summary: 'Erase every subject',
    permission,
    response: deletedCountSchema,
    handle: async ({ actor }) => ({ deleted: await deleteAllSubjects(store, actor.collectionId) }),
  }),
]

export const createExampleRoutes = (service: RecognitionService): Route[] => [
  defineRoute('POST /api/v1/recognition/faces', {
    summary: 'Add an example of a subject from an image with one face',
    permission,
    query: faceQuerySchema.extend({ subject: subjectSchema.optional() }),
    body: fileBodySchema.extend({ subject: subjectSchema.optional() }),
    limit: IMAGE_BODY_LIMIT,
    status: 201,
    response: exampleSchema,
    async handle({ actor: { collectionId }, query, body }) {
      const subject = query.subject ?? body.subject
      if (subject === undefined) throw new InputError('Give the parameter subject.')
      const face = await service.readOnlyFace(collectionId, body.file, query)
      return toExampleFields(await addExample(service.store, collectionId, subject, face.getEmbedding()))
    },
  }),
  defineRoute('GET /api/v1/recognition/faces', {
    summary: 'List examples',
    permission,
    query: exampleQuerySchema,
    response: z.object({
      faces: z.array(exampleSchema),
      page_number: z.number(),
      page_size: z.number(),
      total_pages: z.number(),
      total_elements: z.number(),
    }),
    async handle({ actor, query: { subject, page = 0, size: requestedSize = PAGE_SIZE.default } }) {
      const size = Math.min(requestedSize, PAGE_SIZE.max)
      const { items, totalCount } = await listExamples(service.store, actor.collectionId, {
        subject,
        page,
        size,
      })
      return {
        faces: items.map(toExampleFields),
        page_number: page,
        page_size: size,
        total_pages: Math.ceil(totalCount / size),
        total_elements: totalCount,
      }
    },
  }),
  defineRoute('DELETE /api/v1/recognition/faces', {
    summary: "Erase a subject's examples, or every example",
    permission,
    // An empty `subject` is an error, so that an unset variable in a script does not erase everything.
    query: subjectFieldSchema.partial(),
    response: deletedCountSchema,
    handle: async ({ actor, query }) => ({
      deleted: (await deleteExamples(service.store, actor.collectionId, query)).length,
    }),
  }),
  defineRoute('DELETE /api/v1/recognition/faces/:image_id', {
    summary: 'Erase an example',
    permission,
    params: imageIdParamsSchema,
    response: exampleSchema,
    async handle({ actor, params: { image_id: id } }) {
      const [example] = await deleteExamples(service.store, actor.collectionId, { ids: [id] })
      if (!example) throw createNoExampleError(id)
      return toExampleFields(example)
    },
  }),
  defineRoute('POST /api/v1/recognition/faces/delete', {
    summary: 'Erase several examples. Unknown ids are ignored',
    permission,
    body: z.array(imageIdSchema).max(5000),
    response: z.array(exampleSchema),
    handle: async ({ actor, body }) =>
      (await deleteExamples(service.store, actor.collectionId, { ids: body })).map(toExampleFields),
  }),
  defineRoute('GET /api/v1/recognition/faces/:image_id/img', { ...EMPTY_IMAGE, permission }),
  defineRoute('GET /api/v1/static/:key/images/:image_id', { ...EMPTY_IMAGE, permission: 'public' }),
]

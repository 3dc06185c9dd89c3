/** The routes that detect, recognize and verify faces, from images or from embeddings. */
import { z } from 'zod'
import { compareEmbeddings, getExample, type Similarity, type SubjectMatch } from '../../collections/index.ts'
import { defineRoute, type Route } from '../route.ts'
import { IMAGE_BODY_LIMIT } from './limits.ts'
import {
  embeddingPairsSchema,
  faceQuerySchema,
  faceSchema,
  fileBodySchema,
  imageIdParamsSchema,
  imageSchema,
  pluginVersionsSchema,
  predictionQuerySchema,
  similaritySchema,
  subjectMatchesSchema,
  vectorsSchema,
} from './schemas.ts'
import type { RecognitionService } from './service.ts'

const permission = 'collection:use'
const imageOperation = {
  permission,
  query: faceQuerySchema,
  body: fileBodySchema,
  limit: IMAGE_BODY_LIMIT,
} as const
const embeddingOperation = { permission, limit: 4 * 2 ** 20 } as const
const embeddingsBodySchema = z.object({ embeddings: vectorsSchema })
const verdictSchema = similaritySchema.shape.verdict
const comparisonsSchema = z.object({
  result: z.array(similaritySchema.extend({ embedding: z.array(z.number()) })),
})

const createResultSchema = <Face>(
  schema: z.ZodType<Face>,
): z.ZodType<{ result: Face[]; plugins_versions?: Record<string, string> }> =>
  z.object({ result: z.array(schema), plugins_versions: pluginVersionsSchema })

const getVerdict = ([best]: readonly SubjectMatch[]): Similarity['verdict'] => best?.verdict ?? 'unknown'

export const createImageRoutes = (service: RecognitionService): Route[] => [
  defineRoute('POST /api/v1/recognition/recognize', {
    ...imageOperation,
    summary: 'Recognize the faces in an image',
    query: faceQuerySchema.extend(predictionQuerySchema.shape),
    response: createResultSchema(
      faceSchema.extend({ subjects: subjectMatchesSchema, verdict: verdictSchema }),
    ),
    async handle({ actor: { collectionId }, query, body }) {
      const { faces, pluginVersions } = await service.readImage(collectionId, body.file, query)
      const result = await Array.fromAsync(faces, async ({ fields, getEmbedding }) => {
        const subjects = await service.getIndex(collectionId).search(getEmbedding(), query.prediction_count)
        return { ...fields, subjects, verdict: getVerdict(subjects) }
      })
      return { result, plugins_versions: pluginVersions }
    },
  }),
  defineRoute('POST /api/v1/recognition/faces/:image_id/verify', {
    ...imageOperation,
    summary: 'Compare the faces in an image with an example',
    params: imageIdParamsSchema,
    response: createResultSchema(faceSchema.extend({ subject: z.string(), ...similaritySchema.shape })),
    async handle({ actor: { collectionId }, params, query, body }) {
      const { subject, embedding } = await getExample(service.store, collectionId, params.image_id)
      const { faces, pluginVersions } = await service.readImage(collectionId, body.file, query)
      const result = faces.map((face) => ({
        ...face.fields,
        subject,
        ...compareEmbeddings(embedding, face.getEmbedding()),
      }))
      return { result, plugins_versions: pluginVersions }
    },
  }),
  defineRoute('POST /api/v1/detection/detect', {
    ...imageOperation,
    summary: 'Find the faces in an image',
    response: createResultSchema(faceSchema),
    async handle({ actor, query, body }) {
      const { faces, pluginVersions } = await service.readImage(
        actor.collectionId,
        body.file,
        query,
        'detect',
      )
      return { result: faces.map(({ fields }) => fields), plugins_versions: pluginVersions }
    },
  }),
  defineRoute('POST /api/v1/verification/verify', {
    ...imageOperation,
    summary: 'Compare the one face of source_image with the faces of target_image',
    body: z.object({ source_image: imageSchema, target_image: imageSchema }),
    limit: 2 * IMAGE_BODY_LIMIT,
    response: createResultSchema(
      z.object({
        source_image_face: faceSchema,
        face_matches: z.array(faceSchema.extend(similaritySchema.shape)),
        plugins_versions: pluginVersionsSchema,
      }),
    ),
    async handle({ actor: { collectionId }, query, body }) {
      const [source, { faces, pluginVersions }] = await Promise.all([
        service.readOnlyFace(collectionId, body.source_image, query),
        service.readImage(collectionId, body.target_image, query),
      ])
      const matches = faces.map((face) => ({
        ...face.fields,
        ...compareEmbeddings(source.getEmbedding(), face.getEmbedding()),
      }))
      return {
        result: [
          { source_image_face: source.fields, face_matches: matches, plugins_versions: pluginVersions },
        ],
      }
    },
  }),
]

export const createEmbeddingRoutes = (service: RecognitionService): Route[] => [
  defineRoute('POST /api/v1/recognition/embeddings/recognize', {
    ...embeddingOperation,
    summary: 'Recognize embeddings',
    query: predictionQuerySchema,
    body: embeddingsBodySchema,
    response: createResultSchema(
      z.object({
        embedding: z.array(z.number()),
        similarities: subjectMatchesSchema,
        verdict: verdictSchema,
      }),
    ),
    async handle({ actor: { collectionId }, query, body: { embeddings } }) {
      const probes = await service.parseEmbeddings(collectionId, embeddings)
      const result = await Array.fromAsync(probes, async (probe, i) => {
        const similarities = await service.getIndex(collectionId).search(probe, query.prediction_count)
        return { embedding: embeddings[i], similarities, verdict: getVerdict(similarities) }
      })
      return { result }
    },
  }),
  defineRoute('POST /api/v1/recognition/embeddings/faces/:image_id/verify', {
    ...embeddingOperation,
    summary: 'Compare embeddings with an example',
    params: imageIdParamsSchema,
    body: embeddingsBodySchema,
    response: comparisonsSchema,
    async handle({ actor: { collectionId }, params, body: { embeddings } }) {
      const { embedding: source } = await getExample(service.store, collectionId, params.image_id)
      const probes = await service.parseEmbeddings(collectionId, embeddings)
      return {
        result: probes.map((probe, i) => ({ embedding: embeddings[i], ...compareEmbeddings(source, probe) })),
      }
    },
  }),
  defineRoute('POST /api/v1/verification/embeddings/verify', {
    ...embeddingOperation,
    summary: 'Compare one embedding with others',
    body: embeddingPairsSchema,
    response: comparisonsSchema,
    async handle({ actor, body: { source: vector, targets } }) {
      const [source, ...probes] = await service.parseEmbeddings(actor.collectionId, [vector, ...targets])
      return {
        result: probes.map((probe, i) => ({ embedding: targets[i], ...compareEmbeddings(source, probe) })),
      }
    },
  }),
]

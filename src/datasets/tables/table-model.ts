/** A PCA or LDA saved with the columns that it was fitted to. `Pca.load` and `Lda.load` read the same bytes. */
import { InputError } from '../../core/index.ts'
import { type Dense, type Matrix, multiply, type Sparse } from '../../linalg/index.ts'
import { FieldReader, Lda, packContainer, type Pca, Ppca, readContainer } from '../../subspace/index.ts'
import type { Category, TableSchema } from './columns.ts'

export interface TableModel {
  readonly model: Pca | Lda
  /** Undefined for a model that the library saved, whose columns are matched by position. */
  readonly schema?: TableSchema
  /** The varimax rotation of the whitened scores. */
  readonly rotation?: Matrix
}

export function packTableModel({ model, schema, rotation }: TableModel): Uint8Array {
  const { kind, fields } = readContainer(model.save())
  return packContainer(kind, { ...fields, schema, rotation })
}

const isStringList = (value: unknown): boolean =>
  Array.isArray(value) && value.every((item) => typeof item === 'string')
const isCategory = (category?: Category): boolean =>
  typeof category?.name === 'string' && (category.levels === null || isStringList(category.levels))

export function unpackTableModel(bytes: Uint8Array): TableModel {
  const { kind, fields } = readContainer(bytes)
  if (kind !== 'pca' && kind !== 'lda') {
    throw new InputError(
      `This is a ${JSON.stringify(kind)} model. Give one that facespace pca or lda saved with -o.`,
    )
  }
  const model = kind === 'pca' ? Ppca.load(bytes) : Lda.load(bytes)
  const reader = new FieldReader(kind, fields)
  const schema = fields.schema as TableSchema | undefined
  reader.check(
    'schema',
    !schema ||
      (isStringList(schema.numeric) &&
        Array.isArray(schema.categories) &&
        schema.categories.every(isCategory)),
  )
  const count = model.varianceRatios.length
  return {
    model,
    schema,
    rotation: fields.rotation ? reader.readMatrix('rotation', count, count) : undefined,
  }
}

/** The names of the scores: principal components, rotated components or linear discriminants. */
export function getScoreNames({ model, rotation }: TableModel): string[] {
  const prefix = model instanceof Lda ? 'LD' : rotation ? 'RC' : 'PC'
  return Array.from(model.varianceRatios, (_, k) => `${prefix}${k + 1}`)
}

export function projectTable({ model, rotation }: TableModel, matrix: Dense | Sparse): Matrix {
  const scores = model instanceof Lda ? model.project(matrix as Dense) : model.project(matrix)
  return rotation ? multiply({ matrix: scores }, { matrix: rotation }) : scores
}

import { ok } from 'node:assert'
import { packTableModel, projectTable, unpackTableModel } from '../../src/datasets/tables/table-model.ts'
import { Matrix } from '../../src/linalg/index.ts'
import { identify } from '../../src/recognition/identify.ts'
import { unpackModel } from '../../src/recognition/model/serialization.ts'
import { summarise } from '../../src/recognition/summary.ts'
import { Lda, Pca } from '../../src/subspace.ts'
import { crc32 } from '../../src/subspace/container.ts'
import { probes, readFixture, rows } from '../fixtures/models.ts'
import type { FuzzTarget, Mutator } from './mutator.ts'

type JsonObject = Record<string, unknown>

const BODY_OFFSET = 32
const KEYWORDS = [
  '',
  '__proto__',
  'eigenfaces',
  'fisherfaces',
  'gradient',
  'neural',
  'cosine',
  'k-nearest',
  'mean',
  'u8',
  'f32',
  'f64',
]
const UNUSUAL_VALUES = [
  null,
  undefined,
  true,
  [],
  {},
  [[]],
  { $number: 'NaN' },
  { $number: 'Infinity' },
  ...KEYWORDS,
]
const getPadding = (length: number): number => -length & 15

/** Every field of a header, at any depth, as its parent object and key. */
function listFields(parent: JsonObject, fields: [JsonObject, string][] = []): [JsonObject, string][] {
  for (const key of Object.keys(parent)) {
    fields.push([parent, key])
    const value = parent[key]
    // Only an array's first item is listed, since the many labels would dominate the choice.
    if (Array.isArray(value)) fields.push([value as unknown as JsonObject, '0'])
    else if (typeof value === 'object' && value) listFields(value as JsonObject, fields)
  }
  return fields
}

function mutateModelFile(seed: Buffer, mutator: Mutator): Buffer {
  const headerEnd = BODY_OFFSET + seed.readUInt32LE(12)
  const header = JSON.parse(seed.toString('utf8', BODY_OFFSET, headerEnd))
  const fields = listFields(header)
  do {
    const [[parent, key], [donor, donorKey]] = [mutator.pick(fields), mutator.pick(fields)]
    const value = parent[key]
    if (typeof value === 'number' && mutator.nextBoolean(0.8)) parent[key] = mutator.perturbNumber(value)
    else if (mutator.nextBoolean(0.5))
      parent[key] = structuredClone(mutator.nextBoolean(0.5) ? donor[donorKey] : mutator.pick(UNUSUAL_VALUES))
  } while (mutator.nextBoolean(0.3))
  const json = mutator.corruptBytes(Buffer.from(JSON.stringify(header)), 0.1)
  const arrays = mutator.corruptBytes(seed.subarray(headerEnd + getPadding(headerEnd)), 0.4)
  const file = Buffer.concat([
    seed.subarray(0, BODY_OFFSET),
    json,
    Buffer.alloc(getPadding(json.length)),
    arrays,
  ])
  file.writeUInt32LE(mutator.mutateField(1) >>> 0, 8)
  file.writeUInt32LE(mutator.mutateField(json.length) >>> 0, 12)
  file.writeUInt32LE(mutator.mutateField(file.length) >>> 0, 16)
  file.writeUInt32LE(crc32(file.subarray(BODY_OFFSET)), 24)
  file.writeUInt32LE(crc32(file.subarray(0, 28)), 28)
  return mutator.corruptBytes(file, 0.05)
}

const [gradient, pca, lda, ...smallModels] = [
  'gradient',
  'pca',
  'lda',
  'eigenfaces',
  'fisherfaces',
  'neural',
].map((name) => readFixture(`${name}.model`))

export const model: FuzzTarget = {
  // The gradient model is many times larger than the others, so it is chosen less often.
  createMutant: (mutator) =>
    mutateModelFile(mutator.nextBoolean(0.03) ? gradient : mutator.pick(smallModels), mutator),
  read(bytes) {
    const loaded = unpackModel(bytes)
    for (const [name, value] of Object.entries(summarise(loaded)))
      ok(!Number.isNaN(value), `the summary's ${name} is NaN`)
    const { verdict, distance, threshold } = identify(loaded, probes[0])
    ok(!Number.isNaN(threshold), 'the threshold is NaN')
    ok(verdict !== 'known' || distance <= threshold, 'a name was given beyond the threshold')
    return true
  },
}

export const subspace: FuzzTarget = {
  createMutant: (mutator) => mutateModelFile(mutator.pick([pca, lda]), mutator),
  read(bytes) {
    if (bytes.includes('"lda"')) {
      const ldaModel = Lda.load(bytes)
      ok(ldaModel.project(rows).rows === rows.length, 'scores are missing')
      ok(
        ldaModel.predict(rows).every((label) => ldaModel.classes.includes(label)),
        'a class was made up',
      )
    } else {
      const pcaModel = Pca.load(bytes)
      ok(pcaModel.residuals(rows).length === rows.length, 'residuals are missing')
      ok(pcaModel.reconstruct(pcaModel.project(rows)).rows === rows.length, 'samples are missing')
    }
    return true
  },
}

function createTableModelSeed(): Buffer {
  const fitted = Pca.load(pca)
  const count = fitted.components.rows
  return Buffer.from(
    packTableModel({
      model: fitted,
      schema: {
        numeric: rows[0].slice(1).map((_, j) => `x${j}`),
        categories: [{ name: 'flag', levels: null }],
      },
      rotation: new Matrix(count, count, new Float64Array(count * count).fill(0.5)),
    }),
  )
}
const tableModelSeed = createTableModelSeed()

export const tableModel: FuzzTarget = {
  createMutant: (mutator) => mutateModelFile(tableModelSeed, mutator),
  read(bytes) {
    const matrix = { data: Float64Array.from(rows.flat()), rows: rows.length, cols: rows[0].length }
    ok(projectTable(unpackTableModel(bytes), matrix).rows === rows.length, 'scores are missing')
    return true
  },
}

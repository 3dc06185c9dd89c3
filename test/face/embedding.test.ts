import { createHash } from 'node:crypto'
import { mkdtempSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { create, fromBinary, toBinary } from '@bufbuild/protobuf'
import { ModelProtoSchema, StringStringEntryProtoSchema, TensorProto_DataLocation } from 'onnx-buf'
import { afterAll, describe, expect, it } from 'vitest'
import { InputError } from '../../src/core/errors.ts'
import { OnnxGraphBuilder } from '../../src/face/conversion/onnx-graph.ts'
import { type Picture, toGrayscale } from '../../src/image/picture.ts'
import { readPicture } from '../../src/platform/node/images/image-file.ts'
import { detectFaces } from '../../src/workflows/detect-faces.ts'
import { bundledEmbeddingModel } from '../../src/workflows/embedding-models.ts'
import { loadEmbeddingModel } from '../../src/workflows/face-models.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

const computeDistance = (a: Float32Array, b: Float32Array) => Math.hypot(...a.map((value, i) => value - b[i]))

describe.skipIf(noSharedData)('the bundled embedding model', () => {
  async function readPortrait(person: string, index: number) {
    const directory = getSharedDataPath('london', person)
    const picture = await readPicture(join(directory, readdirSync(directory).toSorted()[index]))
    return [picture, (await detectFaces(picture))[0]] as const
  }

  it('returns unit vectors whose nearest neighbor is the same person across expressions', async () => {
    const [neutral, smiling] = await Promise.all(
      [0, 1].map((index) =>
        Promise.all(
          ['001', '002', '003', '004'].map(async (person) =>
            bundledEmbeddingModel.embed(...(await readPortrait(person, index))),
          ),
        ),
      ),
    )
    for (const [person, probe] of smiling.entries()) {
      expect(probe).toHaveLength(128)
      expect(Math.hypot(...probe)).toBeCloseTo(1, 5)
      const distances = neutral.map((vector) => computeDistance(probe, vector))
      expect(distances.indexOf(Math.min(...distances))).toBe(person)
    }
  })

  it('embeds a grayscale image like the same levels in RGB', async () => {
    const [picture, face] = await readPortrait('001', 0)
    const gray = toGrayscale(picture)
    const rgb = { ...picture, data: picture.data.map((_, i) => gray.data[Math.floor(i / 3)]) }
    const [a, b] = await Promise.all([gray, rgb].map((image) => bundledEmbeddingModel.embed(image, face)))
    expect(computeDistance(a, b)).toBeLessThan(1e-3)
  })
})

describe("a user's ONNX embedding model", () => {
  const directory = mkdtempSync(join(tmpdir(), 'facespace-descriptor-'))
  afterAll(() => rmSync(directory, { recursive: true }))

  let fileCount = 0
  function writeModelFile(bytes: Uint8Array | string) {
    const path = join(directory, `${fileCount++}.onnx`)
    writeFileSync(path, bytes)
    return path
  }

  /** Writes a model that outputs each channel's means over square cells, multiplied by `gain`. */
  function writePoolingModel(shape: (number | string)[], { cell = 28, gain = 1 } = {}) {
    const graph = new OnnxGraphBuilder(shape)
    const planes = shape[3] === 3 ? graph.transposeInput().name : 'input'
    const means = graph.addNode('AveragePool', [planes], {
      kernel_shape: [cell, cell],
      strides: [cell, cell],
    })
    const scaled = graph.addNode('Mul', [means, graph.addFloats(Float32Array.of(gain))])
    graph.addOutput('embedding', graph.addNode('Flatten', [scaled]), ['batch', 'values'])
    return writeModelFile(graph.encode())
  }

  // Red on the left half only, no green and constant blue, with a mesh that already matches the ArcFace
  // template.
  const getChannelLevel = (channel: number, onLeft: boolean) => [onLeft ? 255 : 0, 0, 153][channel]
  const data = new Uint8Array(112 * 112 * 3).map((_, i) =>
    getChannelLevel(i % 3, Math.floor(i / 3) % 112 < 56),
  )
  const picture: Picture = { width: 112, height: 112, channels: 3, data }
  const face = { mesh: new Float32Array(468 * 3) }
  // prettier-ignore
  for (const [index, x, y] of [
    [33, 30.79, 52.2], [133, 46.79, 52.2], [362, 66.03, 52], [263, 82.03, 52],
    [1, 56.53, 72.24], [61, 42.05, 92.87], [291, 71.23, 92.7],
  ]) face.mesh.set([x, y], 3 * index)

  function expectCellMeans(vector: Float32Array, getLevel: (channel: number, onLeft: boolean) => number) {
    const cells = new Float32Array(48).map((_, i) => (getLevel(i >> 4, i % 4 < 2) - 127.5) / 127.5)
    const expected = cells.map((value) => value / Math.hypot(...cells))
    expect(vector).toHaveLength(48)
    expect(computeDistance(vector, expected)).toBeLessThan(1e-3)
  }

  it.each([
    [[1, 3, 112, 112]],
    [[1, 112, 112, 3]],
    [['batch', 3, 'height', 'width']],
    [['batch', 112, 112, 3]],
  ])('gets centred RGB values in the order that its input shape %j asks for', async (shape) => {
    const descriptor = await loadEmbeddingModel(writePoolingModel(shape))
    expectCellMeans(await descriptor.embed(picture, face, { mirror: false }), getChannelLevel)
  })

  it('averages with the mirrored image by default', async () => {
    const descriptor = await loadEmbeddingModel(writePoolingModel([1, 3, 112, 112]))
    expectCellMeans(
      await descriptor.embed(picture, face),
      (c) => (getChannelLevel(c, true) + getChannelLevel(c, false)) / 2,
    )
  })

  it('uses the SHA-256 of the file as its id', async () => {
    const path = writePoolingModel([1, 3, 112, 112])
    const hash = createHash('sha256').update(readFileSync(path)).digest('hex')
    expect((await loadEmbeddingModel(path)).id).toBe(`onnx@${hash}`)
  })

  function writeExternalDataModel() {
    const model = fromBinary(ModelProtoSchema, readFileSync(writePoolingModel([1, 3, 112, 112])))
    Object.assign(model.graph.initializer[0], {
      rawData: new Uint8Array(),
      dataLocation: TensorProto_DataLocation.EXTERNAL,
      externalData: [
        create(StringStringEntryProtoSchema, {
          key: 'location',
          value: writeModelFile(new Uint8Array(Float32Array.of(1).buffer)),
        }),
      ],
    })
    return writeModelFile(toBinary(ModelProtoSchema, model))
  }

  function writeOversizedFile() {
    const path = writeModelFile('')
    truncateSync(path, 2 ** 30 + 1)
    return path
  }

  it.each([
    ['missing', () => join(directory, 'absent.onnx'), /no such file/],
    ['a directory', () => directory, /not a file/],
    ['too large', writeOversizedFile, /up to 1 GiB/],
    ['in several files', writeExternalDataModel, /weights in other files/],
    ['empty', () => writeModelFile(''), /Cannot load/],
    ['not ONNX', () => writeModelFile('<html>Not found</html>'), /Cannot load/],
    ['for another size', () => writePoolingModel([1, 3, 160, 160]), /112×112.*160/],
    ['not an embedding model', () => writePoolingModel([1, 3, 112, 112], { cell: 1 }), /gives 37632 values/],
    ['returning NaN', () => writePoolingModel([1, 3, 112, 112], { gain: NaN }), /not finite/],
    ['returning zeros', () => writePoolingModel([1, 3, 112, 112], { gain: 0 }), /only zeros/],
  ])('is rejected with its path when it is %s', async (_, createPath, message) => {
    const path = createPath()
    const error = await loadEmbeddingModel(path).catch((thrown) => thrown)
    expect(error).toBeInstanceOf(InputError)
    expect(error.message).toMatch(message)
    expect(error.message).toContain(path)
  })
})

import { describe, expect, it, vi } from 'vitest'
import { runDetector } from '../../src/face/detection/detector.ts'
import { createEmbeddingModel } from '../../src/face/embedding/embedding-model.ts'
import { createFaceModels, getEmbeddingProfile } from '../../src/face/registry.ts'

const image = { width: 2, height: 1, channels: 3, data: Uint8Array.of(10, 20, 30, 40, 50, 60) }
const face = { mesh: new Float32Array(468 * 3) }
face.mesh.set([2, 0], 3 * 263)

describe('createFaceModels', () => {
  it('loads each network from the injected runtime, on first use', async () => {
    const outputs = new Map([
      ['vector', Float32Array.of(3, 4)],
      ['scores', Float32Array.of(-10)],
    ])
    const getSession = vi.fn(async () => ({ run: async () => outputs }))
    const { detectors, embeddingModels } = createFaceModels({ getSession })
    expect(getSession).not.toHaveBeenCalled()
    expect(await runDetector(detectors.blazeface, image, { search: 'near' })).toEqual([])
    expect(await embeddingModels.dlib.embed(image, face)).toEqual(Float32Array.of(0.6, 0.8))
    expect(getSession.mock.calls.flat()).toEqual(['blazeface-short', 'blazeface-full', 'descriptor'])
  })

  it('has a profile for the bundled embedding model, and uses the ArcFace profile for any other', () => {
    const { id } = createFaceModels({}).embeddingModels.dlib
    expect([id, 'onnx@00'].map((modelId) => getEmbeddingProfile(modelId).template.width)).toEqual([150, 112])
  })
})

it.each([
  ['nhwc', 'rgb', [1, 1, 2, 3], [0, 1, 2, 3, 4, 5], [3, 4, 5, 0, 1, 2]],
  ['nhwc', 'bgr', [1, 1, 2, 3], [2, 1, 0, 5, 4, 3], [5, 4, 3, 2, 1, 0]],
  ['nchw', 'rgb', [1, 3, 1, 2], [0, 3, 1, 4, 2, 5], [3, 0, 4, 1, 5, 2]],
  ['nchw', 'bgr', [1, 3, 1, 2], [2, 5, 1, 4, 0, 3], [5, 2, 4, 1, 3, 0]],
])(
  'builds the %s %s input that a profile specifies',
  async (layout, channelOrder, shape, input, mirrored) => {
    const points = [
      { mesh: [33], x: 0, y: 0 },
      { mesh: [263], x: 2, y: 0 },
    ]
    const profile = {
      input: { layout, channelOrder, mean: 10, scale: 10 },
      template: { width: 2, height: 1, points },
      mirror: true,
    }
    const run = vi.fn(async () => new Map([['output', Float32Array.of(1)]]))
    await createEmbeddingModel({ id: 'test', profile }, async () => ({ run })).embed(image, face)
    expect(run.mock.calls).toEqual([input, mirrored].map((values) => [Float32Array.from(values), shape]))
  },
)

import { readFileSync } from 'node:fs'
import { request } from 'node:http'
import { relative } from 'node:path'
import { CompreFace } from '@exadel/compreface-js-sdk'
import sharp from 'sharp'
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest'
import { composeSideBySide, createBlankImage, getPortraitPath } from '../support/portraits.ts'
import { startTestServer } from '../support/server.ts'
import { noSharedData } from '../support/shared.ts'

let server
beforeAll(async () => void (server = await startTestServer({ keep: true })))
afterAll(() => server.close())

const readPortrait = (person, expression) => readFileSync(getPortraitPath(person, expression))

/** A client of a new collection. It sends an object of buffers as multipart, or as base64 if `isBase64`. */
async function createCollectionClient(isBase64 = false) {
  const { key } = (await server.admin('POST /api/api-keys', { collection: crypto.randomUUID() })).body
  const client = async (line, body) => {
    const [method, path] = line.split(' ')
    const files = Object.entries(body ?? {}).filter(([, value]) => value instanceof Uint8Array)
    const form = new FormData()
    for (const [name, bytes] of files) form.append(name, new Blob([bytes]), 'image.jpg')
    const isForm = files.length > 0 && !isBase64
    const json =
      files.length > 0 ? Object.fromEntries(files.map(([name, bytes]) => [name, bytes.toBase64()])) : body
    const response = await fetch(`${server.url}/api/v1${path}`, {
      method,
      headers: { 'x-api-key': key, ...(!isForm && { 'content-type': 'application/json' }) },
      body: isForm ? form : JSON.stringify(json),
    })
    const text = await response.text()
    return { status: response.status, body: text && JSON.parse(text) }
  }
  return Object.assign(client, { key })
}

it('adds, lists, renames and deletes subjects, whose names stay text', async () => {
  const api = await createCollectionClient()
  const name = `<b>Zoë's 100% / "x"</b> ${'é'.repeat(200)}`
  for (const subject of ['ann', name])
    expect(await api('POST /recognition/subjects', { subject })).toEqual({ status: 201, body: { subject } })
  expect(await api('POST /recognition/subjects', { subject: 'ann' })).toMatchObject({
    status: 400,
    body: { code: 43 },
  })
  expect((await api('POST /recognition/subjects', { subject: 'a\0' })).body.code).toBe(26)
  expect((await api('PUT /recognition/subjects/ann', { subject: 'bo' })).body).toEqual({ updated: true })
  expect((await api(`DELETE /recognition/subjects/${encodeURIComponent(name)}`)).body).toEqual({
    subject: name,
  })
  expect(await api('DELETE /recognition/subjects/ann')).toMatchObject({ status: 404, body: { code: 42 } })
  // An empty name erases nothing.
  expect((await api('DELETE /recognition/subjects/')).status).toBe(400)
  expect((await api('DELETE /recognition/faces?subject=')).status).toBe(400)
  expect((await api('GET /recognition/subjects/')).body).toEqual({ subjects: ['bo'] })
  expect((await api('DELETE /recognition/subjects')).body).toEqual({ deleted: 1 })
  expect((await api('GET /recognition/subjects')).body).toEqual({ subjects: [] })
})

it('refuses a large image, a file that is no image, and a missing file', async () => {
  for (const api of [await createCollectionClient(), await createCollectionClient(true)]) {
    const detect = async (body) => (await api('POST /detection/detect', body)).body.message
    expect(await detect({ file: Buffer.alloc(10 * 2 ** 20 + 1) })).toContain('at most 10 MB')
    expect(await detect({ file: Buffer.from('text') })).toContain('is not JPEG')
    expect(await detect({ other: Buffer.from('text') })).toContain('file: Send one image file')
    expect(await detect({ file: 'photo.jpg' })).toContain('file=@photo.jpg')
  }
})

it("refuses a key's excess requests before their bodies arrive, and still serves other keys", async () => {
  const [api, other] = [await createCollectionClient(), await createCollectionClient()]
  const headers = { 'x-api-key': api.key, 'content-type': 'application/json', 'content-length': 100 }
  const requests = Array.from({ length: 49 }, () =>
    request(`${server.url}/api/v1/detection/detect`, { method: 'POST', headers, agent: false }).on(
      'error',
      () => {},
    ),
  )
  const refusal = await Promise.any(
    requests.map((pending) => new Promise((resolve) => pending.on('response', resolve).flushHeaders())),
  )
  expect([refusal.statusCode, refusal.headers['retry-after']]).toEqual([429, '1'])
  expect((await other('GET /recognition/subjects')).status).toBe(200)
  for (const pending of requests) pending.destroy()
  await vi.waitFor(async () => expect((await api('GET /recognition/subjects')).status).toBe(200))
})

describe.skipIf(noSharedData)('with photos', () => {
  const box = Object.fromEntries(
    ['probability', 'x_min', 'y_min', 'x_max', 'y_max'].map((key) => [key, expect.any(Number)]),
  )

  it.each([false, true])('recognizes, detects and verifies, with base64 %s', async (isBase64) => {
    const api = await createCollectionClient(isBase64)
    const [ann, annAgain] = [readPortrait('001'), readPortrait('001', 'smiling')]
    const pair = await composeSideBySide(
      [getPortraitPath('001', 'smiling'), 320],
      [getPortraitPath('030'), 240],
    )
    expect((await api('POST /recognition/recognize', { file: ann })).body).toEqual({
      result: [{ box, subjects: [], verdict: 'unknown' }],
    })
    const added = await api('POST /recognition/faces?subject=ann&det_prob_threshold=0.8', { file: ann })
    expect(added).toEqual({
      status: 201,
      body: { image_id: expect.stringMatching(/^[\da-f-]{36}$/), subject: 'ann' },
    })
    await api('POST /recognition/faces?subject=bo', { file: readPortrait('004') })
    expect((await api('POST /recognition/faces?subject=cy', { file: pair })).body.code).toBe(31)
    expect(await api('POST /recognition/recognize', { file: await createBlankImage(64) })).toMatchObject({
      status: 400,
      body: { code: 28 },
    })

    const query = 'prediction_count=2&face_plugins=landmarks,pose,age&status=true&limit='
    const { result, plugins_versions: versions } = (
      await api(`POST /recognition/recognize?${query}`, { file: pair })
    ).body
    expect(result.map(({ verdict, subjects }) => [verdict, subjects.length])).toEqual([
      ['known', 2],
      ['unknown', 2],
    ])
    expect(result[0].subjects[0]).toEqual({
      subject: 'ann',
      similarity: expect.toSatisfy((value) => value > 0.5),
    })
    expect(Object.keys(result[0])).toEqual([
      'box',
      'landmarks',
      'pose',
      'execution_time',
      'subjects',
      'verdict',
    ])
    expect([result[0].landmarks.length, versions.calculator]).toEqual([5, 'dlib-resnet@1'])

    expect((await api('POST /detection/detect?limit=1', { file: pair })).body).toEqual({
      result: [{ box: result[0].box }],
    })
    expect(
      (await api(`POST /recognition/faces/${added.body.image_id}/verify`, { file: pair })).body.result,
    ).toMatchObject([{ box, subject: 'ann', verdict: 'known' }, { verdict: 'unknown' }])
    const verified = await api('POST /verification/verify', { source_image: ann, target_image: annAgain })
    expect(verified.body.result).toEqual([
      {
        source_image_face: { box },
        face_matches: [{ box, similarity: expect.any(Number), verdict: 'known' }],
      },
    ])
    const { x_min: left, y_min: top, x_max: right, y_max: bottom } = result[0].box
    const crop = await sharp(pair)
      .extract({ left, top, width: right - left, height: bottom - top })
      .toBuffer()
    const cropResult = (await api('POST /recognition/recognize?detect_faces=false', { file: crop })).body
      .result
    expect(cropResult[0].subjects[0].subject).toBe('ann')
  })

  it('answers the embedding and example routes, and keeps each key to its collection', async () => {
    const [api, other] = [await createCollectionClient(), await createCollectionClient()]
    const file = readPortrait('001')
    const examples = []
    for (const subject of ['ann', 'ann', 'anne', 'bo', 'bo'])
      examples.push(
        (
          await api(`POST /recognition/faces?subject=${subject}`, {
            file: subject === 'bo' ? readPortrait('004') : file,
          })
        ).body,
      )
    const [{ image_id: id }] = examples
    const [{ embedding }] = (await api('POST /detection/detect?face_plugins=calculator', { file })).body
      .result
    const match = { embedding, similarity: expect.closeTo(1, 3), verdict: 'known' }
    const embeddings = [embedding]
    expect(
      (await api(`POST /recognition/embeddings/faces/${id}/verify`, { embeddings })).body.result,
    ).toEqual([match])
    expect(
      (await api('POST /verification/embeddings/verify', { source: embedding, targets: embeddings })).body
        .result,
    ).toEqual([match])
    expect(
      (await api('POST /recognition/embeddings/recognize', { embeddings: [[1, 2]] })).body.message,
    ).toContain('gives 128')

    await api('PUT /recognition/subjects/anne', { subject: 'ann' })
    const listMatches = async (client) =>
      (
        await client('POST /recognition/embeddings/recognize?prediction_count=-1', { embeddings })
      ).body.result[0].similarities.map(({ subject }) => subject)
    expect([await listMatches(api), await listMatches(other)]).toEqual([['ann', 'bo'], []])
    expect((await api('GET /recognition/faces?subject=ann&page=1&size=2')).body).toEqual({
      faces: [{ image_id: expect.any(String), subject: 'ann' }],
      page_number: 1,
      page_size: 2,
      total_pages: 2,
      total_elements: 3,
    })
    for (const path of [`/recognition/faces/${id}/img`, `/static/${api.key}/images/${id}`])
      expect(await api(`GET ${path}`)).toEqual({ status: 200, body: '' })

    expect((await other(`POST /recognition/embeddings/faces/${id}/verify`, { embeddings })).status).toBe(404)
    expect((await other(`DELETE /recognition/faces/${id}`)).status).toBe(404)
    expect((await other('POST /recognition/faces/delete', [id])).body).toEqual([])
    expect((await api(`DELETE /recognition/faces/${id}`)).body).toEqual(examples[0])
    expect((await api('POST /recognition/faces/delete', [id, examples[3].image_id])).body).toEqual([
      examples[3],
    ])
    expect((await api('DELETE /recognition/faces?subject=ann')).body).toEqual({ deleted: 2 })
    expect(await listMatches(api)).toEqual(['bo'])
    expect((await api('DELETE /recognition/faces')).body).toEqual({ deleted: 1 })
    expect((await api('GET /recognition/subjects')).body.subjects).toEqual(['ann', 'bo'])
  })

  it("serves CompreFace's own JavaScript client", async () => {
    using _ = vi.spyOn(console, 'log').mockImplementation(() => {})
    const { key } = await createCollectionClient()
    const compreFace = new CompreFace('http://127.0.0.1', server.port)
    const recognition = compreFace.initFaceRecognitionService(key)
    // The client takes a path only if it is relative.
    const [first, second] = ['neutral', 'smiling'].map((name) => relative('.', getPortraitPath('001', name)))
    const { image_id: id } = await recognition.getFaceCollection().add(first, 'ann')
    const responses = [
      await recognition.recognize(second, { limit: 0, det_prob_threshold: 0.8, prediction_count: 1 }),
      await recognition.recognize(readFileSync(second).toBase64(), {}),
      await recognition.getFaceCollection().verify(second, id),
    ]
    for (const response of responses) expect((response.data ?? response).result[0].verdict).toBe('known')
    expect((await compreFace.initFaceDetectionService(key).detect(first, {})).result).toHaveLength(1)
    const verified = await compreFace.initFaceVerificationService(key).verify(first, second, {})
    expect(verified.result[0].face_matches[0].verdict).toBe('known')
    expect((await recognition.getFaceCollection().list()).faces).toEqual([{ image_id: id, subject: 'ann' }])
    expect(await recognition.getFaceCollection().delete_multiple_images([id])).toHaveLength(1)
    await recognition.getSubjects().add('bo')
    expect(await recognition.getSubjects().rename('bo', 'cy')).toEqual({ updated: true })
    await recognition.getSubjects().delete('ann')
    expect(await recognition.getSubjects().list()).toEqual({ subjects: ['cy'] })
    expect(await recognition.getSubjects().deleteAll()).toEqual({ deleted: 1 })
  })
})

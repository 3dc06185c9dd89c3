import { fetchBlob, identifyLabels } from './identify.ts'

const blobs = await Promise.all(['/0.jpg', '/1.jpg'].map(fetchBlob))
const image: HTMLImageElement = Object.assign(new Image(), { src: '/1.jpg' })
const page = await identifyLabels([blobs[0], image]).catch(String)
const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' })
worker.addEventListener('message', ({ data }) => {
  document.body.appendChild(document.createElement('output')).textContent = JSON.stringify({
    page,
    worker: data,
  })
})
const frame = new VideoFrame(await createImageBitmap(blobs[0]), { timestamp: 0 })
worker.postMessage([frame, blobs[1]], [frame])

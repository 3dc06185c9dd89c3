import { cropped } from './cropped.ts'
import { numbers } from './numbers.ts'

const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' })
worker.addEventListener('message', ({ data }) => {
  const output = document.body.appendChild(document.createElement('output'))
  output.textContent = JSON.stringify({ page: { numbers: numbers(), cropped: cropped() }, worker: data })
})

import { identifyLabels } from './identify.ts'

addEventListener('message', ({ data }) =>
  identifyLabels(data)
    .then(postMessage, (error) => postMessage(String(error)))
    .finally(() => data[0].close()),
)

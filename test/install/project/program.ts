import { detect, type Server, startServer, syntheticFaces } from 'facespace'
import { cropped } from './cropped.ts'
import { numbers } from './numbers.ts'

const server: Server = await startServer({ data: 'library-data', port: 0 })
const { status } = await fetch(`${server.url}/health`)
await server.close()

const [{ picture }] = syntheticFaces({ people: 1, pictures: 1, seed: 1 })
const facesInBlank = (await detect({ ...picture, data: new Uint8Array(picture.data.length) })).length

console.log(JSON.stringify({ numbers: numbers(), cropped: cropped(), status, facesInBlank }))

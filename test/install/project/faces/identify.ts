import { identifyPhoto, type Photo, unpackModel } from 'facespace'

export const fetchBlob = async (url: string) => (await fetch(url)).blob()

export async function identifyLabels(photos: Photo[]) {
  const model = unpackModel(new Uint8Array(await (await fetchBlob('/people.model')).arrayBuffer()))
  return Promise.all(photos.map(async (photo) => (await identifyPhoto(model, photo))[0].label))
}

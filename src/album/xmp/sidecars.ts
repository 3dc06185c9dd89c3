import { readdirSync } from 'node:fs'
import { basename, dirname, join, parse } from 'node:path'
import { hasImageExtension } from '../../image/index.ts'
import { decodePath, encodePath } from '../../platform/node/index.ts'

/** Finds the XMP sidecars of photos. It lists each directory once. */
export class SidecarLocator {
  readonly #sidecarsByDirectory: Map<string, Map<string, string>> = new Map()

  /**
   * The path of `photo.jpg.xmp`, as digiKam and Immich name it, or else of Lightroom's `photo.xmp`. The latter is
   * ignored if it could belong to several images.
   */
  find(photoPath: string): string | undefined {
    const directory = dirname(photoPath)
    const name = this.#sidecarsByDirectory
      .getOrInsertComputed(directory, listSidecars)
      .get(basename(photoPath))
    return name && join(directory, name)
  }
}

function listNames(directory: string): string[] {
  try {
    return readdirSync(encodePath(directory), 'buffer').map(decodePath)
  } catch {
    // Reading the photo reports the cause.
    return []
  }
}

/** The name of the sidecar of each file in `directory` that has one. */
function listSidecars(directory: string): Map<string, string> {
  const names = listNames(directory)
  const sidecars = new Map(
    names.filter((name) => /\.xmp$/i.test(name)).map((name) => [name.slice(0, -4), name]),
  )
  if (sidecars.size === 0) return sidecars
  for (const [stem, images] of Map.groupBy(names.filter(hasImageExtension), (name) => parse(name).name)) {
    const sidecar = sidecars.get(stem)
    if (sidecar && images.length === 1) sidecars.getOrInsert(images[0], sidecar)
  }
  return sidecars
}

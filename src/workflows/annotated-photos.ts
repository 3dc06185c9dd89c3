/** Copies of photos annotated with their detected faces. */
import { dirname, join, relative, resolve, sep } from 'node:path'
import { InputError, quote } from '../core/index.ts'
import { drawFaces, type Face } from '../face/index.ts'
import { hasImageExtension } from '../image/index.ts'
import { tryStat, writeDrawing } from '../platform/node/index.ts'
import { decodePhoto } from './read-photo.ts'

/**
 * The output path for each of `files`: `outputPath` itself if it names an image, or else the file's relative
 * path under it.
 */
export function getAnnotatedPaths(files: readonly string[], outputPath: string): string[] {
  if (hasImageExtension(outputPath) && !tryStat(outputPath)?.isDirectory()) {
    if (files.length > 1) {
      throw new InputError(
        `${quote(outputPath)} is one file, but there are ${files.length} pictures. Give a folder.`,
      )
    }
    if (/\.(jpe?g|png)$/i.test(outputPath)) return [outputPath]
    throw new InputError(`Drawings are PNG or JPEG. Give ${quote(outputPath)} the ending .png or .jpg.`)
  }
  // The extension is kept, so that a.jpg and a.png get separate outputs, and neither can be mistaken for an
  // original.
  return getMirroredPaths(files, outputPath).map((path) => `${path}.faces.jpg`)
}

/** The path of each of `files` relative to their common directory, under `outputDirectory`. */
export function getMirroredPaths(files: readonly string[], outputDirectory: string): string[] {
  const absolutePaths = files.map((file) => resolve(file))
  let root = dirname(absolutePaths[0])
  for (const file of absolutePaths)
    while (!file.startsWith(join(root, sep)) && root !== dirname(root)) root = dirname(root)
  return absolutePaths.map((file) => join(outputDirectory, relative(root, file)))
}

export async function writeAnnotatedPhoto(
  path: string,
  photo: string,
  faces: readonly Face[],
): Promise<void> {
  await writeDrawing(path, drawFaces(await decodePhoto(photo), faces))
}

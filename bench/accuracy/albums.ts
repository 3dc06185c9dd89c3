/** How well `album` groups the faces of labeled photos. */
import { basename, dirname } from 'node:path'
import { findCenterFaceIndex } from '../../src/recognition/face-selection.ts'
import type { GroupedFace } from '../../src/recognition/matching/clustering.ts'
import { facespace } from '../built.ts'
import { getDatasetPath } from '../data.ts'
import { readAmbiguousLabels } from './people.ts'
import { type AccuracyGroup, type AccuracyRow, formatPercent } from './rows.ts'

type Label = string | undefined
type AlbumFace = GroupedFace & { photoIndex: number; person: string; label: Label }

const countPairs = (groups: Iterable<readonly unknown[]>): number =>
  [...groups].reduce((sum, { length }) => sum + (length * (length - 1)) / 2, 0)

const countGenuinePairs = (labels: readonly Label[]): number =>
  countPairs(Map.groupBy(labels.filter(Boolean), (label) => label).values())

/** Pairwise precision and recall of `groups`, which hold indices into `labels`. Faces with no label are not scored. */
export function formatGroupingScore(groups: readonly number[][], labels: readonly Label[]): string {
  const labelsByGroup = groups.map((group) => group.map((i) => labels[i]).filter(Boolean))
  const correctCount = labelsByGroup.reduce((sum, group) => sum + countGenuinePairs(group), 0)
  return [countPairs(labelsByGroup), countGenuinePairs(labels)]
    .map((total) => formatPercent(correctCount / total))
    .join('; ')
}

/** Groups every face, bystanders included. The one nearest the center has the photo's label. */
async function measureAlbums(descriptor: string, detector: string): Promise<AccuracyRow[]> {
  const readFaces = async (name: 'lfw' | 'london'): Promise<AlbumFace[]> => {
    const files = await facespace.findPictures([getDatasetPath(name)])
    const results = await Array.fromAsync(
      facespace.readPhotos(files, { describe: true, descriptor, detector }),
    )
    return results.flatMap((result, photoIndex) => {
      if (result.error) throw result.error
      const person = basename(dirname(files[photoIndex]))
      const centerIndex = findCenterFaceIndex(result.faces, result)
      return result.faces.map((face, i) => ({
        ...face,
        photoIndex,
        person,
        label: i === centerIndex ? person : undefined,
      }))
    })
  }
  const lfw = await readFaces('lfw')
  const tunedOn = new Set([...new Set(lfw.map(({ person }) => person))].filter((_, i) => i % 2 === 0))
  const heldOut = lfw.filter(({ person }) => !tunedOn.has(person))
  const ambiguousLabels = readAmbiguousLabels()
  const parts = {
    'the LFW people who were tuned on': lfw.filter(({ person }) => tunedOn.has(person)),
    'the other LFW people': heldOut,
    'the other LFW people, without ambiguous names': heldOut.filter(
      ({ person }) => !ambiguousLabels.has(person),
    ),
    'all LFW people': lfw,
    London: await readFaces('london'),
  }
  return Object.entries(parts).map(([part, faces]) => {
    const { groups } = facespace.groupFaces(
      faces,
      faces.map(({ photoIndex }) => photoIndex),
    )
    return {
      test: `Album of ${part}, with ${descriptor}: precision; recall, by pairs`,
      ours: formatGroupingScore(
        groups,
        faces.map(({ label }) => label),
      ),
    }
  })
}

export const albumsGroup: AccuracyGroup = {
  'recommended networks': () => measureAlbums('mbf', 'yunet'),
  'bundled networks': () => measureAlbums('dlib', 'blazeface'),
}

/** Asks whether an unnamed group or face is a named person, likeliest match first. */
import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { AlbumDecision, AlbumSuggestion, IndexedFace } from '../../src/album/index.ts'
import { getErrorMessage } from '../shared/api.ts'
import { EmptyState, ErrorNotice, Loading } from '../shared/status.tsx'
import { callAlbumApi, getThumbnailUrl, sendDecision } from './client.ts'
import { CommandBar } from './commands.tsx'
import { FileViewer } from './dialogs.tsx'
import { formatCount, getBaseName } from './format.ts'

function toDecision({ person, groupId, faces }: AlbumSuggestion, isSame: boolean): AlbumDecision {
  const faceIds = faces.map(({ id }) => id)
  if (groupId === null)
    return isSame
      ? { action: 'assign', faceIds, name: person.name! }
      : { action: 'reject', faceIds, personId: person.id }
  return isSame
    ? { action: 'merge', personIds: [person.id, groupId] }
    : { action: 'separate', personId: person.id, otherId: groupId }
}

/** The suggestions are fetched in batches, because computing them reads every embedding. */
export function ReviewView(): VNode {
  const [queue, setQueue] = useState<AlbumSuggestion[]>()
  const [error, setError] = useState<string>()
  const [viewed, setViewed] = useState<IndexedFace>()
  useEffect(() => {
    if (queue) return
    callAlbumApi<AlbumSuggestion[]>('GET', '/suggestions').then(setQueue, (cause) =>
      setError(getErrorMessage(cause)),
    )
  }, [queue])
  if (!queue) return error ? <ErrorNotice message={error} /> : <Loading>Looking for matches…</Loading>
  if (queue.length === 0) {
    return (
      <EmptyState title="There is nothing to review.">
        Faces that resemble a named person appear here. <a href="#/unnamed">Name more people</a> to find more.
      </EmptyState>
    )
  }
  const [suggestion, ...remaining] = queue
  const { person, faces, faceCount } = suggestion
  const advance = (): void => setQueue(remaining.length > 0 ? remaining : undefined)
  const answer = (isSame: boolean): Promise<void> =>
    sendDecision(toDecision(suggestion, isSame)).then(advance)
  return (
    <>
      <h1 aria-live="polite">Is this {person.name}?</h1>
      <CommandBar
        commands={[
          { label: 'Yes', key: 'y', kind: 'primary', run: () => answer(true) },
          { label: 'No', key: 'n', run: () => answer(false) },
          { label: 'Skip', key: 's', run: advance },
        ]}
      />
      <div class="comparison">
        <section class="card stack">
          <h2>{person.name}</h2>
          <div class="tiles">
            {person.faceId && <img src={getThumbnailUrl(person.faceId)} alt={person.name!} />}
          </div>
        </section>
        <section class="card stack">
          <h2>{formatCount(faceCount, 'unnamed face')}</h2>
          <ul class="tiles">
            {faces.map((face) => (
              <li key={face.id}>
                <button type="button" title={face.file} onClick={() => setViewed(face)}>
                  <img src={getThumbnailUrl(face.id)} alt="" />
                  <span class="hint">{getBaseName(face.file)}</span>
                </button>
              </li>
            ))}
          </ul>
        </section>
      </div>
      {viewed && <FileViewer {...viewed} onClose={() => setViewed(undefined)} />}
    </>
  )
}

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { AlbumPerson, IndexedFile } from '../../src/album/index.ts'
import { Badge } from '../shared/status.tsx'
import { getMediaUrl, getThumbnailUrl, useList } from './client.ts'
import { FileViewer } from './dialogs.tsx'
import { formatName, getBaseName } from './format.ts'
import { ListStatus } from './grid.tsx'

/** Shows the face's stored thumbnail for a video, and for a photo on an unplugged drive. */
function Preview({ id, isVideo, faceId }: IndexedFile): VNode {
  const [hasFailed, setHasFailed] = useState(false)
  const url = isVideo || hasFailed ? getThumbnailUrl(faceId) : getMediaUrl(`/files/${id}/preview?size=400`)
  return <img src={url} alt="" loading="lazy" onError={() => setHasFailed(true)} />
}

export function PhotosView({ personIds }: { readonly personIds: readonly string[] }): VNode {
  const { items: people = [] } = useList<AlbumPerson>(`/people?ids=${personIds.join()}`)
  const list = useList<IndexedFile>(`/files?people=${personIds.join()}`)
  const [viewed, setViewed] = useState<IndexedFile>()
  const isGroup = personIds.length > 1
  return (
    <>
      <h1>
        Photos of {new Intl.ListFormat('en-GB').format(people.map(formatName))}
        {isGroup && ' together'}
      </h1>
      <ul class="tiles photos">
        {list.items?.map((file) => (
          <li key={file.id}>
            <button type="button" title={file.file} onClick={() => setViewed(file)}>
              <Preview {...file} />
              <span class="hint">{getBaseName(file.file)}</span>
            </button>
            {file.isVideo && <Badge tone="info">Video</Badge>}
          </li>
        ))}
      </ul>
      <ListStatus list={list} empty={isGroup ? 'No photo shows all of them.' : 'There are no photos.'} />
      {viewed && <FileViewer {...viewed} fileId={viewed.id} onClose={() => setViewed(undefined)} />}
    </>
  )
}

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { AlbumDecision, AlbumPerson, IndexedFace } from '../../src/album/index.ts'
import { navigate } from '../shared/route.ts'
import { Badge } from '../shared/status.tsx'
import { getThumbnailUrl, sendChange, sendDecision, useList } from './client.ts'
import { CommandBar } from './commands.tsx'
import { FileViewer, FormDialog, NameDialog } from './dialogs.tsx'
import { formatCount, formatName, getBaseName } from './format.ts'
import { Grid, ListStatus, useSelection } from './grid.tsx'

export function FaceGrid({ source }: { readonly source: AlbumPerson | 'ungrouped' | 'dismissed' }): VNode {
  const person = typeof source === 'string' ? undefined : source
  const list = useList<IndexedFace>(`/faces?source=${person?.id ?? source}`)
  const selection = useSelection<IndexedFace>(list)
  const [viewed, setViewed] = useState<IndexedFace>()
  const [movedIds, setMovedIds] = useState<number[]>()
  const faceIds = selection.targets.map(({ id }) => id)
  const disabled = faceIds.length === 0
  const decide = (decision: AlbumDecision): Promise<void> =>
    sendDecision(decision).then(() => selection.setIds([]))
  return (
    <>
      <CommandBar
        commands={[
          Boolean(person?.name) && {
            label: 'Confirm',
            key: 'c',
            disabled,
            run: () => decide({ action: 'assign', faceIds, name: person!.name! }),
          },
          person !== undefined && {
            label: 'Not this person',
            key: 'x',
            disabled,
            run: () => decide({ action: 'reject', faceIds, personId: person.id }),
          },
          { label: 'Move to a name', key: 'm', disabled, run: () => setMovedIds(faceIds) },
          {
            label: person ? 'Split off' : 'New group',
            key: 's',
            disabled,
            run: () => decide({ action: 'split', faceIds }),
          },
          {
            label: source === 'dismissed' ? 'Restore' : 'Not a face',
            key: 'd',
            disabled,
            run: () => decide({ action: source === 'dismissed' ? 'restore' : 'dismiss', faceIds }),
          },
        ]}
      >
        <span class="muted">
          {disabled ? 'Select one or more faces.' : `${formatCount(faceIds.length, 'face')} selected`}
        </span>
      </CommandBar>
      <Grid<IndexedFace>
        list={list}
        selection={selection}
        empty="There are no faces here."
        getLabel={({ file }) => `Select the face in ${getBaseName(file)}`}
        onOpen={setViewed}
        renderTile={(face, checkboxId) => (
          <>
            <label for={checkboxId}>
              <img src={getThumbnailUrl(face.id)} alt="" loading="lazy" />
            </label>
            {person?.name && face.status === 'automatic' && <Badge tone="warning">Unconfirmed</Badge>}
            <button
              type="button"
              class="button quiet"
              title={face.file}
              tabIndex={-1}
              onClick={() => setViewed(face)}
            >
              {getBaseName(face.file)}
            </button>
          </>
        )}
      />
      {viewed && <FileViewer {...viewed} onClose={() => setViewed(undefined)} />}
      {movedIds && (
        <NameDialog
          title={`Move ${formatCount(movedIds.length, 'face')} to a name`}
          onName={(name) => decide({ action: 'assign', faceIds: movedIds, name })}
          onClose={() => setMovedIds(undefined)}
        />
      )}
    </>
  )
}

export function PersonView({ personId }: { readonly personId: number }): VNode {
  const list = useList<AlbumPerson>(`/people?ids=${personId}`)
  const [dialog, setDialog] = useState<'name' | 'forget'>()
  const person = list.items?.[0]
  if (!person) return <ListStatus list={list} empty="This group has been merged or emptied." />
  const closeDialog = (): void => setDialog(undefined)
  return (
    <>
      <div class="row spread">
        <div>
          <h1>{formatName(person)}</h1>
          <p class="muted">{formatCount(person.faceCount, 'face')}</p>
        </div>
        <CommandBar
          commands={[
            {
              label: person.name ? 'Rename' : 'Name',
              key: 'n',
              kind: 'primary',
              run: () => setDialog('name'),
            },
            { label: 'Photos', key: 'p', run: () => navigate(`photos/${personId}`) },
            {
              label: person.isHidden ? 'Show again' : 'Hide',
              key: 'h',
              run: () => sendDecision({ action: person.isHidden ? 'show' : 'hide', personIds: [personId] }),
            },
            { label: 'Forget', kind: 'danger', run: () => setDialog('forget') },
          ]}
        />
      </div>
      <FaceGrid source={person} />
      {dialog === 'name' && (
        <NameDialog
          title={`Name ${formatName(person)}`}
          initialName={person.name}
          onName={async (name) =>
            navigate(`person/${(await sendDecision({ action: 'name', personId, name })).personId}`)
          }
          onClose={closeDialog}
        />
      )}
      {dialog === 'forget' && (
        <FormDialog
          title={`Forget ${formatName(person)}?`}
          submitLabel="Forget"
          isDestructive
          onSubmit={() => sendChange('DELETE', `/people/${personId}`).then(() => navigate(''))}
          onClose={closeDialog}
        >
          <p>
            This erases the name, and the embeddings and thumbnails of {formatCount(person.faceCount, 'face')}
            . The photos are not changed. Neither this nor any earlier decision can be undone afterwards.
          </p>
        </FormDialog>
      )}
    </>
  )
}

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { AlbumDecision, AlbumPerson } from '../../src/album/index.ts'
import { appendQuery } from '../shared/api.ts'
import { Field } from '../shared/field.tsx'
import { navigate } from '../shared/route.ts'
import { getThumbnailUrl, sendDecision, useList } from './client.ts'
import { CommandBar } from './commands.tsx'
import { NameDialog } from './dialogs.tsx'
import { formatCount, formatName } from './format.ts'
import { Grid, useSelection } from './grid.tsx'

interface PeopleViewProps {
  readonly title: string
  readonly filter?: 'unnamed' | 'hidden'
}

export function PeopleView({ title, filter }: PeopleViewProps): VNode {
  const [search, setSearch] = useState('')
  const list = useList<AlbumPerson>(appendQuery('/people', { filter, search }))
  const selection = useSelection(list)
  const [renamed, setRenamed] = useState<AlbumPerson>()
  const { targets } = selection
  const personIds = targets.map(({ id }) => id)
  const disabled = targets.length === 0
  const decide = (decision: AlbumDecision): Promise<void> =>
    sendDecision(decision).then(() => selection.setIds([]))
  return (
    <>
      <div class="row spread bottom">
        <h1>{title}</h1>
        {filter !== 'unnamed' && (
          <div>
            <Field label="Find a name" type="search" value={search} onValue={setSearch} />
          </div>
        )}
      </div>
      <CommandBar
        commands={[
          {
            label: 'Name',
            key: 'n',
            kind: 'primary',
            disabled: targets.length !== 1,
            run: () => setRenamed(targets[0]),
          },
          {
            label: 'Merge',
            key: 'm',
            disabled: targets.length < 2,
            run: () => decide({ action: 'merge', personIds }),
          },
          {
            label: filter === 'hidden' ? 'Show again' : 'Hide',
            key: 'h',
            disabled,
            run: () => decide({ action: filter === 'hidden' ? 'show' : 'hide', personIds }),
          },
          {
            label: targets.length > 1 ? 'Photos together' : 'Photos',
            key: 'p',
            disabled,
            run: () => navigate(`photos/${personIds.join('-')}`),
          },
        ]}
      >
        <span class="muted">
          {disabled ? 'Select one or more groups.' : `${formatCount(targets.length, 'group')} selected`}
        </span>
      </CommandBar>
      <Grid
        list={list}
        selection={selection}
        empty={search ? 'Nobody has such a name.' : 'There are no groups here.'}
        getLabel={(person) => `Select ${formatName(person)}`}
        onOpen={({ id }) => navigate(`person/${id}`)}
        renderTile={(person) => (
          <a href={`#/person/${person.id}`} tabIndex={-1}>
            <img
              src={person.faceId ? getThumbnailUrl(person.faceId) : '/shared/icon.svg'}
              alt=""
              loading="lazy"
            />
            <strong class={person.name ? undefined : 'muted'}>{formatName(person)}</strong>
            <span class="hint">{formatCount(person.faceCount, 'face')}</span>
          </a>
        )}
      />
      {renamed && (
        <NameDialog
          title={`Name ${formatName(renamed)}`}
          initialName={renamed.name}
          onName={(name) => decide({ action: 'name', personId: renamed.id, name })}
          onClose={() => setRenamed(undefined)}
        />
      )}
    </>
  )
}

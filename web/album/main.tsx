import { render, type VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { AlbumSummary } from '../../src/album/index.ts'
import { getErrorMessage } from '../shared/api.ts'
import { Header } from '../shared/header.tsx'
import { useRoute } from '../shared/route.ts'
import { ErrorNotice } from '../shared/status.tsx'
import './album.css'
import { sendChange, startSession, useAlbumQuery } from './client.ts'
import { CommandBar } from './commands.tsx'
import { FaceGrid, PersonView } from './faces.tsx'
import { formatCount } from './format.ts'
import { PeopleView } from './people.tsx'
import { PhotosView } from './photos.tsx'
import { ReviewView } from './review.tsx'

const SECTION_TITLES: Record<string, string> = {
  people: 'People',
  unnamed: 'Unnamed',
  review: 'Review',
  ungrouped: 'In no group',
  hidden: 'Hidden',
  dismissed: 'Not faces',
}

function renderView(section: string, parameter: string, undoCount: number): VNode {
  const title = SECTION_TITLES[section]
  switch (section) {
    case 'person':
      return <PersonView personId={Number(parameter)} />
    case 'photos':
      return <PhotosView personIds={parameter.split('-')} />
    case 'review':
      return <ReviewView key={undoCount} />
    case 'unnamed':
    case 'hidden':
      return <PeopleView title={title} filter={section} />
    case 'ungrouped':
    case 'dismissed':
      return (
        <>
          <h1>{title}</h1>
          <FaceGrid source={section} />
        </>
      )
    default:
      return <PeopleView title={SECTION_TITLES.people} />
  }
}

function AlbumPage(): VNode {
  const [section = 'people', parameter = ''] = useRoute()
  const summary = useAlbumQuery<AlbumSummary>('/summary')
  const [undoCount, setUndoCount] = useState(0)
  const links = Object.entries(SECTION_TITLES).map(([path, text]) => ({
    href: `#/${path}`,
    text,
    current: path === section,
  }))
  const undo = (): Promise<void> => sendChange('POST', '/undo').then(() => setUndoCount((count) => count + 1))
  return (
    <>
      <Header home="#/" links={links}>
        {summary && (
          <span class="hint">
            {formatCount(summary.faceCount, 'face')} in {formatCount(summary.fileCount, 'file')}
          </span>
        )}
      </Header>
      <main class="page album" tabIndex={-1} key={`${section}/${parameter}`}>
        {renderView(section, parameter, undoCount)}
      </main>
      <footer class="history">
        <CommandBar commands={[{ label: 'Undo', key: 'z', disabled: !summary?.lastDecision, run: undo }]}>
          <span role="status">{summary?.lastDecision ?? 'Each decision is saved at once.'}</span>
        </CommandBar>
      </footer>
    </>
  )
}

const root = document.getElementById('app')!
// Opening a new link in the same tab changes only the fragment.
addEventListener('hashchange', () => location.hash.startsWith('#token=') && location.reload())
startSession().then(
  () => render(<AlbumPage />, root),
  (error: unknown) =>
    render(
      <>
        <Header />
        <main class="page medium">
          <ErrorNotice message={getErrorMessage(error)} />
        </main>
      </>,
      root,
    ),
)

import { render, type VNode } from 'preact'
import { Header } from '../shared/header.tsx'
import { RecordPage } from './record.tsx'
import { RequestLinkPage } from './request-link.tsx'

function App(): VNode {
  const secret = location.hash.slice(1)
  return (
    <>
      <Header />
      <main class="page medium">
        {/^[\w-]+$/.test(secret) ? (
          <RecordPage secret={secret} />
        ) : (
          <RequestLinkPage isLinkInvalid={secret !== ''} />
        )}
      </main>
    </>
  )
}

// Opening a second link in the same tab changes only the fragment.
addEventListener('hashchange', () => location.reload())
render(<App />, document.getElementById('app')!)

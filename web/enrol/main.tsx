import { render, type VNode } from 'preact'
import { Header } from '../shared/header.tsx'
import { Invitation } from './invitation.tsx'

function Page(): VNode {
  return (
    <>
      <Header />
      <main class="page medium">
        <Invitation secret={location.hash.slice(1)} />
      </main>
    </>
  )
}

// Opening a second invitation in the same tab changes only the fragment.
addEventListener('hashchange', () => location.reload())
render(<Page />, document.getElementById('app')!)

import { render, type VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { PairingResult } from '../../src/access-control/index.ts'
import { callApi } from '../shared/api.ts'
import { Button } from '../shared/button.tsx'
import { Field } from '../shared/field.tsx'
import { Header } from '../shared/header.tsx'
import { ErrorNotice, Notice } from '../shared/status.tsx'
import { useAction } from '../shared/use-action.ts'
import { Kiosk } from './kiosk.tsx'
import './kiosk.css'

/** The `localStorage` key of the credential, which is all that a kiosk stores. */
const CREDENTIAL_KEY = 'facespace.kiosk'

/** Returns the pairing code in the URL fragment and removes it, so that a reload does not submit it again. */
function consumePairingCode(): string {
  const code = location.hash.slice(1)
  history.replaceState(null, '', location.pathname + location.search)
  return code
}

function App(): VNode {
  const [credential, setCredential] = useState(() => localStorage.getItem(CREDENTIAL_KEY))
  const [revoked, setRevoked] = useState(false)
  const [code, setCode] = useState('')
  const { run, busy, error } = useAction()

  const pairKiosk = (pairingCode: string): Promise<boolean> =>
    run(async () => {
      const paired = await callApi<PairingResult>('POST', '/api/kiosk/pair', { body: { code: pairingCode } })
      localStorage.setItem(CREDENTIAL_KEY, paired.credential)
      setCredential(paired.credential)
      setCode('')
    })

  function clearCredential(): void {
    // Another tab may have paired again since.
    if (localStorage.getItem(CREDENTIAL_KEY) === credential) localStorage.removeItem(CREDENTIAL_KEY)
    setCredential(localStorage.getItem(CREDENTIAL_KEY))
    setRevoked(true)
  }

  useEffect(() => {
    const pairFromUrl = (): unknown => location.hash.length > 1 && pairKiosk(consumePairingCode())
    pairFromUrl()
    addEventListener('hashchange', pairFromUrl)
    return () => removeEventListener('hashchange', pairFromUrl)
  }, [])

  // An already used pairing link must not unpair the kiosk: tablets often open the same URL at every start.
  if (credential) return <Kiosk key={credential} credential={credential} onRevoked={clearCredential} />
  return (
    <>
      <Header />
      <main class="page narrow">
        <form
          class="card stack"
          onSubmit={(event) => {
            event.preventDefault()
            void pairKiosk(code)
          }}
        >
          <h1>Pair this kiosk</h1>
          {revoked && <Notice tone="warning">This kiosk was revoked, and no longer opens its door.</Notice>}
          <p class="muted">An administrator gets a pairing code from the door’s page.</p>
          <Field label="Pairing code" placeholder="XXXX-XXXX-XXXX" required value={code} onValue={setCode} />
          <ErrorNotice message={error} />
          <Button kind="primary" large submit busy={busy}>
            Pair
          </Button>
        </form>
      </main>
    </>
  )
}

render(<App />, document.getElementById('app')!)

import { type QueryFunctionContext, useQuery } from '@tanstack/preact-query'
import { render, type VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { Settings } from '../../src/access-control/index.ts'
import type { SessionView } from '../../src/server/index.ts'
import { ApiError, callApi, getErrorMessage } from '../shared/api.ts'
import { Header } from '../shared/header.tsx'
import { navigate, useRoute } from '../shared/route.ts'
import { ErrorNotice, Loading } from '../shared/status.tsx'
import { type Session, SESSION_ENDED, SessionContext } from './session.ts'
import { Shell } from './shell.tsx'
import { completeProviderSignIn, SetupPage, SignInPage } from './sign-in.tsx'
import { fetchQueryData, POLL_INTERVAL_MS, queryClient } from './use-query.ts'
import './admin.css'

const SESSION_KEY = ['session']

/** Resolves to null if nobody is signed in. */
async function fetchSession(context: QueryFunctionContext): Promise<Session | null> {
  try {
    const account = await fetchQueryData<SessionView>('/api/session', context)
    const settings = await fetchQueryData<Settings>('/api/settings', context)
    return { ...settings, account, can: (permission) => account.permissions.includes(permission) }
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) return null
    throw error
  }
}

function App({ providerError }: { providerError?: string }): VNode {
  const [section, id] = useRoute()
  const isSetup = section === 'setup'
  const [hasEnded, setEnded] = useState(false)
  const {
    data: session,
    error,
    refetch,
  } = useQuery(
    {
      queryKey: SESSION_KEY,
      queryFn: fetchSession,
      enabled: !isSetup,
      refetchInterval: ({ state }) => (state.data ? POLL_INTERVAL_MS : false),
      refetchOnWindowFocus: ({ state }) => state.data !== null,
    },
    queryClient,
  )
  useEffect(
    () =>
      addEventListener(SESSION_ENDED, () => {
        if (queryClient.getQueryData(SESSION_KEY)) setEnded(true)
        queryClient.setQueryData(SESSION_KEY, null)
      }),
    [],
  )

  async function signOut(): Promise<void> {
    await callApi('DELETE', '/api/session').catch((cause: unknown) => {
      if (!(cause instanceof ApiError && cause.status === 401)) throw cause
    })
    // A poll that is in flight would otherwise restore the session.
    await queryClient.cancelQueries()
    queryClient.setQueryData(SESSION_KEY, null)
    setEnded(false)
    navigate('')
  }

  if (session && !isSetup) {
    return (
      <SessionContext.Provider value={session}>
        <Shell section={section} id={id} isOffline={error !== null} signOut={signOut} />
      </SessionContext.Provider>
    )
  }
  function renderContent(): VNode {
    if (isSetup) return <SetupPage token={id ?? ''} />
    if (session === null)
      return (
        <SignInPage
          ended={hasEnded}
          providerError={providerError}
          onSignedIn={() => refetch({ throwOnError: true })}
        />
      )
    return error ? <ErrorNotice message={error.message} retry={() => refetch()} /> : <Loading />
  }
  return (
    <>
      <Header />
      <main class="page narrow">{renderContent()}</main>
    </>
  )
}

void completeProviderSignIn()
  .then(() => undefined, getErrorMessage)
  .then((providerError) => render(<App providerError={providerError} />, document.getElementById('app')!))

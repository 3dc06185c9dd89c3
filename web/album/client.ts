/** The session, the query cache, and the requests that change the album. */
import { QueryClient, useInfiniteQuery, useQuery } from '@tanstack/preact-query'
import type { AlbumDecision, DecisionResult } from '../../src/album/index.ts'
import { ApiError, appendQuery, callApi, type HttpMethod } from '../shared/api.ts'

const API_ROOT = '/api/album'
const SESSION_KEY = 'facespace-album-session'

const getSession = (): string | undefined => localStorage.getItem(SESSION_KEY) ?? undefined

export const callAlbumApi = <T>(method: HttpMethod, path: string, body?: unknown): Promise<T> =>
  callApi<T>(method, API_ROOT + path, { body, bearer: getSession() })

export const getMediaUrl = (path: string): string => appendQuery(API_ROOT + path, { session: getSession() })

export const getThumbnailUrl = (faceId: number): string => getMediaUrl(`/faces/${faceId}/thumbnail`)

/** Exchanges the token in the URL, if there is one, for a session. Throws if this browser then has no valid one. */
export async function startSession(): Promise<void> {
  const token = /^#token=(.*)/.exec(location.hash)?.[1]
  let linkError: unknown
  if (token !== undefined) {
    history.replaceState(null, '', '#/')
    await callAlbumApi<{ session: string }>('POST', '/session', { token }).then(
      ({ session }) => localStorage.setItem(SESSION_KEY, session),
      (error: unknown) => (linkError = error),
    )
  }
  await callAlbumApi('GET', '/summary').catch((error: unknown) => {
    throw error instanceof ApiError && error.status === 401 ? (linkError ?? error) : error
  })
}

// The server is on loopback, so the browser's online status is ignored.
const queryClient = new QueryClient({
  defaultOptions: { queries: { gcTime: 0, retry: false, networkMode: 'always' } },
})

/** Resolves once every mounted query shows the effect. */
export const sendChange = <T>(method: HttpMethod, path: string, body?: unknown): Promise<T> =>
  callAlbumApi<T>(method, path, body).finally(() => queryClient.invalidateQueries())

export const sendDecision = (decision: AlbumDecision): Promise<DecisionResult> =>
  sendChange('POST', '/decisions', decision)

export function useAlbumQuery<T>(path: string): T | undefined {
  return useQuery({ queryKey: [path], queryFn: () => callAlbumApi<T>('GET', path) }, queryClient).data
}

export interface List<Item> {
  readonly items?: Item[]
  readonly error?: string
  /** Undefined at the end of the list. */
  readonly loadMore?: () => unknown
}

export function useList<Item>(path: string): List<Item> {
  const { data, error, hasNextPage, fetchNextPage } = useInfiniteQuery(
    {
      queryKey: [path, 'pages'],
      initialPageParam: 0,
      queryFn: ({ pageParam }) =>
        callAlbumApi<{ items: Item[]; next?: number }>('GET', appendQuery(path, { offset: pageParam })),
      getNextPageParam: ({ next }) => next,
    },
    queryClient,
  )
  return {
    items: data?.pages.flatMap(({ items }) => items),
    error: error?.message,
    loadMore: hasNextPage ? () => fetchNextPage() : undefined,
  }
}

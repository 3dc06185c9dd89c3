/** The query cache of the administration pages. Mounted queries are polled, and refetched after every change. */
import {
  keepPreviousData,
  notifyManager,
  QueryClient,
  type QueryFunctionContext,
  useInfiniteQuery,
  useQuery as useCachedQuery,
} from '@tanstack/preact-query'
import { useEffect, useState } from 'preact/hooks'
import { ApiError, appendQuery, type HttpMethod } from '../shared/api.ts'
import { callAdminApi } from './session.ts'

export const POLL_INTERVAL_MS = 2000
const LIVE_POLL_INTERVAL_MS = 500
const EXPENSIVE_POLL_INTERVAL_MS = 15_000

// The default is a timer, which would let a saved form show its old values for a frame.
notifyManager.setScheduler(queueMicrotask)

export const queryClient = new QueryClient({
  defaultOptions: {
    // With `gcTime` 0, a page never opens on old data, or on those of a previous account. The server may be on
    // loopback, so the browser's online status is ignored.
    queries: { gcTime: 0, retry: false, networkMode: 'always', placeholderData: keepPreviousData },
  },
})

/** Sends a change, and resolves once every mounted query shows its effect. */
export function sendChange<T = void>(method: HttpMethod, path: string, body?: unknown): Promise<T> {
  return callAdminApi<T>(method, path, body).finally(() => queryClient.invalidateQueries())
}

/** Fetches `path` for the query `queryKey`. A refetch is marked, so that it does not renew the session. */
export function fetchQueryData<T>(
  path: string,
  { queryKey }: Pick<QueryFunctionContext, 'queryKey'>,
): Promise<T> {
  const headers = queryClient.getQueryData(queryKey) ? { 'X-Background-Request': '1' } : undefined
  return callAdminApi<T>('GET', path, undefined, { headers })
}

export interface Query<T> {
  /** The last response, which is kept while a newer one is fetched. */
  readonly data?: T
  readonly error?: string
  /** Whether the last refetch of `data` failed. */
  readonly isStale?: boolean
  reload(): Promise<unknown>
}

interface QueryOptions {
  /** Polls less often. For a query whose cost grows with the number of people or events. */
  readonly expensive?: boolean
  /** Polls twice a second, also in a hidden tab and after a failure. For alarms. */
  readonly live?: boolean
}

/** A query that has never succeeded is not polled: its error offers a retry instead. */
function getPollInterval(data: unknown, { expensive, live }: QueryOptions): number | false {
  if (live) return LIVE_POLL_INTERVAL_MS
  if (data === undefined) return false
  return expensive ? EXPENSIVE_POLL_INTERVAL_MS : POLL_INTERVAL_MS
}

/** Keeps `data` through an outage, so that open forms keep their edits, but not after the server refuses the request. */
function toQuery<T>(data: T | undefined, error: Error | null, reload: () => Promise<unknown>): Query<T> {
  const isRefused = error instanceof ApiError && error.status >= 400 && error.status < 500
  return data === undefined || isRefused
    ? { error: error?.message, reload }
    : { data, isStale: error !== null, reload }
}

export function useQuery<T>(path: string, options: QueryOptions = {}): Query<T> {
  const { data, error, refetch } = useCachedQuery(
    {
      queryKey: [path],
      queryFn: (context) => fetchQueryData<T>(path, context),
      refetchInterval: ({ state }) => getPollInterval(state.data, options),
      refetchIntervalInBackground: options.live,
    },
    queryClient,
  )
  return toQuery(data, error, () => refetch())
}

interface ListPage<T> {
  readonly items: T[]
  readonly next?: string | number
  readonly total?: number
}

export interface PagedQuery<T> extends Query<T[]> {
  readonly total?: number
  /** Fetches the next page. Undefined at the end of the list. */
  readonly loadMore?: () => Promise<unknown>
}

/** Fetches a paginated list, if `path` is defined. `cursor` is the query parameter that takes a page's `next`. */
export function usePagedQuery<T>(
  path: string | undefined,
  { cursor = 'after', paused, ...options }: QueryOptions & { cursor?: string; paused?: boolean } = {},
): PagedQuery<T> {
  const { data, error, refetch, hasNextPage, fetchNextPage } = useInfiniteQuery(
    {
      queryKey: [path, 'pages'],
      enabled: path !== undefined && !paused,
      initialPageParam: undefined as ListPage<T>['next'],
      queryFn: (context) =>
        fetchQueryData<ListPage<T>>(appendQuery(path!, { [cursor]: context.pageParam }), context),
      getNextPageParam: ({ next }) => next,
      refetchInterval: ({ state }) => getPollInterval(state.data, options),
    },
    queryClient,
  )
  const pages = path === undefined ? undefined : data?.pages
  return {
    ...toQuery(
      pages?.flatMap(({ items }) => items),
      error,
      () => refetch(),
    ),
    total: pages?.[0].total,
    loadMore: pages && hasNextPage ? () => fetchNextPage({ throwOnError: true }) : undefined,
  }
}

/** Returns `value` after it has been unchanged for 200 ms, so that typing sends one search. */
export function useDebounced<T>(value: T): T {
  const [debounced, setDebounced] = useState(value)
  useEffect(() => {
    const timer = setTimeout(() => setDebounced(value), 200)
    return () => clearTimeout(timer)
  }, [value])
  return debounced
}

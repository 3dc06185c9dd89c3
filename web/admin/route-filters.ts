import { useEffect, useState } from 'preact/hooks'
import { appendQuery } from '../shared/api.ts'

/**
 * Keeps a page's filters in the query string of the URL fragment, so that Back, a reload and a link restore them.
 * Returns each filter of `names`, empty if it is not set, and a function that changes some of them.
 */
export function useRouteFilters<Name extends string>(
  names: readonly Name[],
): [Record<Name, string>, (changes: Partial<Record<Name, string>>) => void] {
  function readFilters(): Record<Name, string> {
    const parameters = new URLSearchParams(location.hash.split('?')[1])
    return Object.fromEntries(names.map((name) => [name, parameters.get(name) ?? ''])) as Record<Name, string>
  }
  const [filters, setFilters] = useState(readFilters)
  useEffect(() => {
    const onHashChange = (): void => setFilters(readFilters())
    addEventListener('hashchange', onHashChange)
    return () => removeEventListener('hashchange', onHashChange)
  }, [])

  function changeFilters(changes: Partial<Record<Name, string>>): void {
    history.replaceState(null, '', appendQuery(location.hash.split('?')[0], { ...readFilters(), ...changes }))
    setFilters(readFilters())
  }
  return [filters, changeFilters]
}

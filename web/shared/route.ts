import { useEffect, useState } from 'preact/hooks'

/** Returns the path segments of the URL fragment after `#/`, such as `['people', id]`. */
export function useRoute(): string[] {
  const [hash, setHash] = useState(location.hash)
  useEffect(() => {
    const onHashChange = (): void => setHash(location.hash)
    addEventListener('hashchange', onHashChange)
    return () => removeEventListener('hashchange', onHashChange)
  }, [])
  // Segments are inserted into API paths, so drop any that could let a crafted link address another endpoint.
  return hash
    .replace(/^#\/?|\?.*/g, '')
    .split('/')
    .filter((segment) => /^[\w-]+$/.test(segment))
}

export function navigate(path: string): void {
  location.hash = `#/${path}`
}

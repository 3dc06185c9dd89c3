import { useEffect } from 'preact/hooks'

/** Hiding the page ends a wake lock, and WebKit grants the first one only during a user gesture. */
const REQUEST_EVENTS = ['visibilitychange', 'click', 'keydown']

/** Keeps the display on, where the browser allows it. */
export function useWakeLock(): void {
  useEffect(() => {
    const controller = new AbortController()
    let isHeld = false
    const clearHeld = (): void => void (isHeld = false)
    function requestWakeLock(): void {
      if (isHeld || document.hidden) return
      isHeld = true
      navigator.wakeLock?.request().then((lock) => lock.addEventListener('release', clearHeld), clearHeld)
    }
    requestWakeLock()
    for (const name of REQUEST_EVENTS)
      document.addEventListener(name, requestWakeLock, { signal: controller.signal })
    return () => controller.abort()
  }, [])
}

import { useRef, useState } from 'preact/hooks'
import { getErrorMessage } from './api.ts'

export interface Action {
  readonly busy: boolean
  /** The error message of the last run. */
  readonly error?: string
  /**
   * Runs `task` and resolves to whether it succeeded. Ignored while another run is pending, so a double click
   * acts once.
   */
  run(task: () => unknown): Promise<boolean>
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false })
  const running = useRef(false)

  async function run(task: () => unknown): Promise<boolean> {
    if (running.current) return false
    running.current = true
    setState({ busy: true })
    try {
      await task()
      setState({ busy: false })
      return true
    } catch (error) {
      setState({ busy: false, error: getErrorMessage(error) })
      return false
    } finally {
      running.current = false
    }
  }
  return { ...state, run }
}

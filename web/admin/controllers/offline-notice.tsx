import type { VNode } from 'preact'
import type { Controller } from '../../../src/access-control/index.ts'
import { Notice } from '../../shared/status.tsx'
import { usePagedQuery } from '../use-query.ts'

/** Warns on every page, so that nobody takes a suspension or a lockdown as being in force at every door. */
export function OfflineControllersNotice(): VNode | null {
  const { data = [] } = usePagedQuery<Controller>('/api/controllers')
  const doors = data.filter(({ status }) => status === 'offline').flatMap((controller) => controller.doors)
  if (doors.length === 0) return null
  return (
    <Notice tone="warning">
      <strong>A controller is offline.</strong> No suspension, lockdown or other change reaches{' '}
      {doors.map(({ name }) => name).join(', ')}. <a href="#/controllers">See what it has missed.</a>
    </Notice>
  )
}

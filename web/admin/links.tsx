/** Links that render as plain text for roles that cannot open their target. */
import type { VNode } from 'preact'
import { useSession } from './session.ts'

export function PersonLink({ id, name }: { id: string; name: string }): VNode {
  return useSession().can('people:read') ? <a href={`#/people/${id}`}>{name}</a> : <>{name}</>
}

export function MembersLink({ groupId, text }: { groupId: string; text: string }): VNode {
  return useSession().can('people:read') ? <a href={`#/people?groupId=${groupId}`}>{text}</a> : <>{text}</>
}

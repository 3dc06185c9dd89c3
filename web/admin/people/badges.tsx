import type { VNode } from 'preact'
import type { Person } from '../../../src/access-control/index.ts'
import { Badge } from '../../shared/status.tsx'
import { formatDate, formatTime, toLocalDateTime } from '../format.ts'
import { useSession } from '../session.ts'

export function EnrollmentBadge({ person }: { person: Person }): VNode | null {
  if (person.enrolment === 'none') return null
  if (person.enrolment === 'unusable') return <Badge tone="bad">Face must be enrolled again</Badge>
  if (person.outdated) return <Badge tone="info">Face, older network</Badge>
  return person.enrolment === 'active' ? (
    <Badge tone="info">Face</Badge>
  ) : (
    <Badge tone="warning">Face awaits approval</Badge>
  )
}

export const hasOpenInvitation = ({ invitation }: Person): boolean =>
  invitation !== null && invitation.expiresAt > Date.now()

export function InvitationBadges({ person }: { person: Person }): VNode {
  const { refusal } = person
  return (
    <>
      {refusal && <Badge>{refusal.kind === 'declined' ? 'Declined face' : 'Withdrew consent'}</Badge>}
      {hasOpenInvitation(person) && <Badge tone="info">Invited</Badge>}
    </>
  )
}

/**
 * Describes the factors that a person lacks for a door in the default mode. Returns undefined if they have
 * enough.
 */
function describeMissingFactors({ enrolment, cardEnding, hasPin }: Person): string | undefined {
  const hasCard = cardEnding !== null
  if (enrolment === 'unusable') return 'a new enrolment'
  if (enrolment === 'active') return hasCard || hasPin ? undefined : 'a card or a PIN'
  if (hasCard && hasPin) return undefined
  const face = enrolment === 'pending' ? 'their face approved' : 'a face'
  if (hasCard || hasPin) return `${hasCard ? 'a PIN' : 'a card'} or ${face}`
  return `two of card, PIN and ${enrolment === 'pending' ? 'approved ' : ''}face`
}

export function StatusBadges({ person }: { person: Person }): VNode {
  const { suspended, validFrom, validUntil, pass, groups } = person
  const { timeZone } = useSession()
  const now = Date.now()
  const today = toLocalDateTime(now, timeZone).slice(0, 10)
  if (suspended) return <Badge tone="bad">Suspended</Badge>
  if (validUntil && validUntil < today) return <Badge tone="warning">Ended {formatDate(validUntil)}</Badge>
  if (pass && now >= pass.endsAt)
    return <Badge tone="warning">Pass ended {formatTime(pass.endsAt, timeZone)}</Badge>
  if (pass && now < pass.startsAt) return <Badge>Pass starts {formatTime(pass.startsAt, timeZone)}</Badge>
  const startsLater = validFrom !== null && validFrom > today
  const missingItems = [groups.length === 0 && 'a group', describeMissingFactors(person)].filter(Boolean)
  return (
    <span class="badges">
      {startsLater && <Badge>Starts {formatDate(validFrom)}</Badge>}
      {pass && <Badge tone="info">Visitor until {formatTime(pass.endsAt, timeZone)}</Badge>}
      {missingItems.map((item, index) => (
        <Badge key={index} tone="warning">
          Needs {item}
        </Badge>
      ))}
      {!startsLater && missingItems.length === 0 && <Badge tone="good">Active</Badge>}
    </span>
  )
}

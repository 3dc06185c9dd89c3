/** The steps from an empty site to an open door. */
import type { VNode } from 'preact'
import type { AuditEvent, Door, Group, OutboxStatus, PeoplePage } from '../../../src/access-control/index.ts'
import { Card } from '../layout.tsx'
import { useQuery } from '../use-query.ts'

interface SiteSummary {
  readonly groups: readonly Group[]
  readonly doors: readonly Door[]
  readonly people: PeoplePage
  readonly enrolledCount: number
}

interface Step {
  readonly title: string
  readonly hint: string
  readonly path: string
  readonly isDone: boolean
  readonly isOptional?: boolean
}

/** Whether the log has an event that matches `filter`. Undefined until that is known. */
function useHasEvent(filter: string): boolean | undefined {
  const { data } = useQuery<{ items: AuditEvent[] }>(`/api/audit?${filter}&limit=1`, { expensive: true })
  return data && data.items.length > 0
}

function Steps({ groups, doors, people, enrolledCount }: SiteSummary): VNode {
  const hasMail = useQuery<OutboxStatus>('/api/mail/outbox', { expensive: true }).data?.configured ?? false
  const [hasInvitation, hasPin] = [useHasEvent('kind=invitation.created'), useHasEvent('kind=pin.set')]
  const doorPath = doors.length === 1 ? `doors/${doors[0].id}` : 'doors'
  const steps: Step[] = [
    {
      title: 'Add people',
      hint: 'Import a roster with their groups, cards and e-mail addresses.',
      path: 'import',
      isDone: people.total > 0,
    },
    {
      title: 'Put them in a group',
      hint: 'Doors admit groups, such as Staff. A roster does this for you.',
      path: groups.length > 0 ? 'people' : 'groups',
      isDone: groups.some(({ members }) => members > 0),
    },
    {
      title: 'Add a door',
      hint: 'Its lock is simulated until you connect one.',
      path: 'doors',
      isDone: doors.length > 0,
    },
    {
      title: 'Give it a rule',
      hint: 'Which group may enter, and when.',
      path: doorPath,
      isDone: doors.some(({ rules }) => rules > 0),
    },
    {
      title: 'Add a mail server',
      hint: 'Optional. Without one, you send the invitation links yourself.',
      path: 'settings',
      isDone: hasMail,
      isOptional: true,
    },
    {
      title: 'Invite people',
      hint: 'Each chooses a PIN, and may enrol a face for you to approve.',
      path: 'people',
      isDone: Boolean(hasInvitation || hasPin || enrolledCount),
    },
    {
      title: 'Pair a kiosk',
      hint: 'A tablet at the door, or this browser for a trial.',
      path: doorPath,
      isDone: doors.some(({ kiosks }) => kiosks > 0),
    },
    {
      title: 'Open the door',
      hint: 'Show a card at the kiosk. If it is refused, the log says why.',
      path: 'log',
      isDone: false,
    },
  ]
  const requiredSteps = steps.filter(({ isOptional }) => !isOptional)
  const progress = `${requiredSteps.filter(({ isDone }) => isDone).length} of ${requiredSteps.length} done`
  return (
    <Card title="Getting started" actions={<span class="muted">{progress}</span>}>
      <ol class="steps">
        {steps.map((step) => (
          <li key={step.title}>
            <span
              class={`mark ${step.isDone ? 'good' : 'neutral'}`}
              role="img"
              aria-label={step.isDone ? 'Done' : 'To do'}
            >
              {step.isDone ? '✓' : requiredSteps.indexOf(step) + 1 || '+'}
            </span>
            <div>
              <a href={`#/${step.path}`}>{step.title}</a>
              <p class="hint">{step.hint}</p>
            </div>
          </li>
        ))}
      </ol>
    </Card>
  )
}

/** Shown until a door has admitted someone. */
export function Checklist(summary: SiteSummary): VNode | null {
  return useHasEvent('kind=entry.decided&outcome=granted') === false ? <Steps {...summary} /> : null
}

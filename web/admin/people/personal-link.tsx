import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { PersonalLink } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { ErrorNotice } from '../../shared/status.tsx'
import { useAction } from '../../shared/use-action.ts'
import { formatTime } from '../format.ts'
import { Card } from '../layout.tsx'
import { OneTimeLink } from '../one-time-link.tsx'
import { useSession } from '../session.ts'
import { sendChange } from '../use-query.ts'
import { useOutbox } from './outbox.tsx'
import type { PersonProps } from './person-fields.tsx'

export function PersonalLinkCard({ person, path }: PersonProps): VNode {
  const { timeZone, can } = useSession()
  const { busy, error, run } = useAction()
  const [link, setLink] = useState<PersonalLink>()
  const canMail = useOutbox()?.configured && person.email !== null
  const linkPath = `${path}/personal-link`
  const expiresAt = person.personalLink?.expiresAt
  const createLink = async (): Promise<void> => setLink(await sendChange<PersonalLink>('POST', linkPath, {}))
  return (
    <Card
      title="Personal link"
      description="With it they see their record, change their PIN, report a lost card, and enrol or erase their face."
    >
      {canMail ? (
        <p>They can ask for one themselves at {location.origin}/me/.</p>
      ) : (
        !can('personal-links:reveal') && (
          <p>It cannot be mailed to them, so an administrator must create it.</p>
        )
      )}
      <div class="row">
        {canMail && (
          <Button busy={busy} onClick={() => run(() => sendChange('POST', `${linkPath}/mail`, {}))}>
            Mail a personal link
          </Button>
        )}
        {can('personal-links:reveal') && (
          <Button busy={busy} onClick={() => run(createLink)}>
            Create a personal link
          </Button>
        )}
        {expiresAt && (
          <Button kind="quiet" onClick={() => run(() => sendChange('DELETE', linkPath))}>
            Revoke all their links
          </Button>
        )}
      </div>
      <ErrorNotice message={error} />
      {link && link.expiresAt === expiresAt ? (
        <OneTimeLink label="Link to their page" url={`${location.origin}/me/#${link.secret}`}>
          Give it to {person.name} alone. It works until {formatTime(expiresAt, timeZone)}.
        </OneTimeLink>
      ) : (
        expiresAt && (
          <p role="status">
            Their personal link {expiresAt > Date.now() ? 'works until' : 'expired on'}{' '}
            {formatTime(expiresAt, timeZone)}.
          </p>
        )
      )}
    </Card>
  )
}

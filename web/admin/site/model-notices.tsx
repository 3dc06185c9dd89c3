import type { VNode } from 'preact'
import type { ModelStatus } from '../../../src/access-control/index.ts'
import { Notice } from '../../shared/status.tsx'
import { formatCount } from '../format.ts'
import { InviteAllButton } from '../people/invite-all.tsx'
import { useSession } from '../session.ts'
import { useQuery } from '../use-query.ts'

const INSTALL_COMMAND = <code>facespace models install</code>

/** Says what installing a better embedding model gains, and who has yet to enroll with the installed one. */
export function ModelNotices(): VNode | null {
  const { can } = useSession()
  const { data } = useQuery<ModelStatus>('/api/enrolments/models', { expensive: true })
  if (!data) return null
  const { isBundled, outdated, missingModels } = data
  return (
    <>
      {isBundled && missingModels.length === 0 && (
        <Notice>
          Run {INSTALL_COMMAND} on the server before you enrol faces: doors then recognise far more people
          without a card, and confuse fewer look-alikes.
        </Notice>
      )}
      {missingModels.map(({ embeddingModel, people }) => (
        <Notice key={embeddingModel} tone="warning">
          This server lacks the network {embeddingModel}, with which{' '}
          {formatCount(people, 'person is', 'people are')} enrolled. Doors use their other templates, if they
          have any. Run {INSTALL_COMMAND} on every server.
        </Notice>
      ))}
      {outdated > 0 && (
        <Notice>
          <div class="row spread">
            <span>
              <a href="#/people?only=outdated">{formatCount(outdated, 'person', 'people')}</a> enrolled with
              an older network. They can still enter, and will be recognised more often once they enrol again.
            </span>
            {can('enrollment:manage') && (
              <InviteAllButton filter={{ only: 'outdated' }} button="Invite them" />
            )}
          </div>
        </Notice>
      )}
    </>
  )
}

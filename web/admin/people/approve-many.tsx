import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type {
  BulkApprovalResult,
  MAX_BULK_APPROVALS,
  PendingEnrollment,
  PendingList,
} from '../../../src/access-control/index.ts'
import { appendQuery } from '../../shared/api.ts'
import { Button } from '../../shared/button.tsx'
import { Checkbox } from '../../shared/field.tsx'
import { ErrorNotice, Loading, Notice } from '../../shared/status.tsx'
import { useAction } from '../../shared/use-action.ts'
import { formatCount } from '../format.ts'
import { Form } from '../forms.tsx'
import { callAdminApi } from '../session.ts'
import { queryClient } from '../use-query.ts'

const BATCH_SIZE: typeof MAX_BULK_APPROVALS = 200

async function loadAllPending(): Promise<PendingEnrollment[]> {
  const items: PendingEnrollment[] = []
  let after: string | undefined
  do {
    const page = await callAdminApi<PendingList>(
      'GET',
      appendQuery('/api/enrolments', { limit: BATCH_SIZE, after }),
    )
    items.push(...page.items)
    after = page.next
  } while (after)
  return items
}

/** The list is loaded once, so that nothing which arrives later is approved unseen. */
export function ApproveManyDialog({ close }: { close: () => void }): VNode {
  const [pending, setPending] = useState<PendingEnrollment[]>()
  const [selectsAll, setSelectsAll] = useState(true)
  const [progress, setProgress] = useState<BulkApprovalResult & { isComplete: boolean }>()
  const loading = useAction()
  const load = (): Promise<boolean> => loading.run(async () => setPending(await loadAllPending()))
  useEffect(() => void load(), [])

  async function approveSelected(form: FormData): Promise<void> {
    const ids = form.getAll('id').map(String)
    if (ids.length === 0) throw new Error('Tick at least one person.')
    let total: BulkApprovalResult = { approved: 0, refused: [] }
    try {
      for (let start = 0; start < ids.length; start += BATCH_SIZE) {
        const batch = { ids: ids.slice(start, start + BATCH_SIZE) }
        const { approved, refused } = await callAdminApi<BulkApprovalResult>(
          'POST',
          '/api/enrolments/approvals',
          batch,
        )
        total = { approved: total.approved + approved, refused: [...total.refused, ...refused] }
        setProgress({ ...total, isComplete: start + BATCH_SIZE >= ids.length })
      }
    } finally {
      await queryClient.invalidateQueries()
    }
  }

  if (!pending) return loading.error ? <ErrorNotice message={loading.error} retry={load} /> : <Loading />
  if (progress?.isComplete) {
    const names = new Map(pending.map(({ id, name }) => [id, name]))
    return (
      <>
        <Notice tone={progress.refused.length > 0 ? 'warning' : 'good'}>
          Approved {formatCount(progress.approved, 'face')}.
        </Notice>
        {progress.refused.map(({ id, message }) => (
          <p key={id}>
            <strong>{names.get(id)}</strong> was not approved. {message}
          </p>
        ))}
        <div>
          <Button onClick={close}>Close</Button>
        </div>
      </>
    )
  }
  return (
    <Form action="Approve the ticked" onSubmit={approveSelected} onCancel={close}>
      <p>
        Whoever had a link could have enrolled, and no photo is kept. A face that replaces another is not
        ticked: check with its owner first.
      </p>
      <Checkbox label="Tick every first enrolment" checked={selectsAll} onChecked={setSelectsAll} />
      <fieldset class="long stack tight" key={selectsAll}>
        <legend>{formatCount(pending.length, 'face')}</legend>
        {pending.map(({ id, name, reference, replacesFace, withdrewEarlier }) => (
          <Checkbox
            key={id}
            name="id"
            value={id}
            label={reference ? `${name} (${reference})` : name}
            hint={
              replacesFace ? 'Replaces an enrolled face' : withdrewEarlier && 'Withdrew their consent earlier'
            }
            defaultChecked={selectsAll && !replacesFace && !withdrewEarlier}
          />
        ))}
      </fieldset>
      {progress && <p role="status">Approved {progress.approved.toLocaleString('en')} so far.</p>}
    </Form>
  )
}

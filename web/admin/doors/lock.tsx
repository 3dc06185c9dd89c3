import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { LockTest } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { Field } from '../../shared/field.tsx'
import { ErrorNotice, Notice } from '../../shared/status.tsx'
import { useAction } from '../../shared/use-action.ts'
import { EditForm } from '../edit-form.tsx'
import { getFormText } from '../forms.tsx'
import { Card } from '../layout.tsx'
import { sendChange } from '../use-query.ts'
import type { DoorProps } from './door-props.ts'
import { LockFields, readLockForm } from './lock-fields.tsx'

export function LockSettings({ door, path }: DoorProps): VNode {
  const [edited, setEdited] = useState(false)
  const [result, setResult] = useState<LockTest>()
  const { busy, error, run } = useAction()

  async function testLock(): Promise<void> {
    setResult(undefined)
    setResult(await sendChange<LockTest>('POST', `${path}/lock/test`))
  }
  // Only saved settings can be tested, so the test button and its result are hidden while there are unsaved
  // edits.
  const testable = door.lock.kind !== 'simulated' && !edited
  return (
    <Card
      title="Lock"
      actions={
        testable && (
          <Button busy={busy} onClick={() => run(testLock)}>
            Test the connection
          </Button>
        )
      }
    >
      <EditForm
        action="Save the lock"
        path={path}
        record={door}
        getFields={({ lock, unlockSeconds }) => ({ lock, unlockSeconds })}
        readForm={(form) => ({
          lock: readLockForm(form),
          unlockSeconds: Number(getFormText(form, 'seconds')),
        })}
        onEditingChange={setEdited}
        onSaved={() => run(testLock)}
      >
        {({ lock, unlockSeconds }) => (
          <>
            <LockFields lock={lock} doorId={door.id} />
            <Field
              label="Seconds unlocked"
              name="seconds"
              type="number"
              min={1}
              max={60}
              required
              defaultValue={String(unlockSeconds)}
            />
          </>
        )}
      </EditForm>
      <ErrorNotice message={error} />
      {testable && result && (
        <Notice tone={result.outcome === 'failed' ? 'bad' : 'good'}>
          {result.detail}
          {result.outcome !== 'failed' && door.lockFailure && ' The warning stays until an unlock succeeds.'}
        </Notice>
      )}
    </Card>
  )
}

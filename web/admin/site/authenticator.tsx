import type { VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { renderSVG } from 'uqr'
import type { TotpSecret } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { Field } from '../../shared/field.tsx'
import { Badge, ErrorNotice } from '../../shared/status.tsx'
import { useAction } from '../../shared/use-action.ts'
import { Form, FormDialogButton } from '../forms.tsx'
import { Card } from '../layout.tsx'
import { callAdminApi, useSession } from '../session.ts'
import { sendChange } from '../use-query.ts'

const QR_CODE_PIXELS = 220

export function CurrentPasswordField(): VNode {
  return (
    <Field label="Current password" name="current" type="password" autocomplete="current-password" required />
  )
}

export function CodeField({ focused }: { focused?: boolean }): VNode {
  const container = useRef<HTMLDivElement>(null)
  useEffect(() => void (focused && container.current?.querySelector('input')?.focus()), [focused])
  return (
    <div ref={container}>
      <Field
        label="Code"
        name="code"
        inputMode="numeric"
        autocomplete="one-time-code"
        hint="The 6 digits that your authenticator app shows."
      />
    </div>
  )
}

function ActivationForm({ secret, uri, close }: TotpSecret & { close: () => void }): VNode {
  async function activate(form: FormData): Promise<void> {
    await sendChange('PUT', '/api/session/totp', { ...Object.fromEntries(form), secret })
    close()
  }
  return (
    <Form action="Require the code" onSubmit={activate} onCancel={close}>
      <img
        src={`data:image/svg+xml,${encodeURIComponent(renderSVG(uri, { border: 4 }))}`}
        alt="A QR code of the key below"
        width={QR_CODE_PIXELS}
        height={QR_CODE_PIXELS}
      />
      <Field
        label="Key"
        value={secret}
        readOnly
        hint="Scan the QR code with the app, or type this key into it."
      />
      <CodeField />
      <CurrentPasswordField />
    </Form>
  )
}

export function AuthenticatorCard(): VNode {
  const isEnabled = useSession().account.method === 'password-and-totp'
  const [totpSecret, setTotpSecret] = useState<TotpSecret>()
  const { busy, error, run } = useAction()
  const createSecret = async (): Promise<void> =>
    setTotpSecret(await callAdminApi<TotpSecret>('POST', '/api/session/totp'))
  return (
    <Card
      title="Authenticator app"
      description="With one, signing in takes a code from your phone as well as your password."
      actions={<Badge tone={isEnabled ? 'good' : 'neutral'}>{isEnabled ? 'On' : 'Off'}</Badge>}
    >
      {isEnabled ? (
        <div>
          <FormDialogButton
            button="Remove the authenticator"
            action="Remove it"
            destructive
            onSubmit={(form) => sendChange('POST', '/api/session/totp/removal', Object.fromEntries(form))}
          >
            <CodeField />
            <CurrentPasswordField />
          </FormDialogButton>
        </div>
      ) : totpSecret ? (
        <ActivationForm {...totpSecret} close={() => setTotpSecret(undefined)} />
      ) : (
        <div>
          <Button busy={busy} onClick={() => run(createSecret)}>
            Add an authenticator
          </Button>
        </div>
      )}
      <ErrorNotice message={error} />
    </Card>
  )
}

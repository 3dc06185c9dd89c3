import type { VNode } from 'preact'
import type { Controller, Door } from '../../../src/access-control/index.ts'
import { EmptyState } from '../../shared/status.tsx'
import { FormDialogButton } from '../forms.tsx'
import { Page, QueryResult } from '../layout.tsx'
import { useSession } from '../session.ts'
import { sendChange, usePagedQuery } from '../use-query.ts'
import { ControllerCard } from './card.tsx'
import { ControllerFields, readControllerForm } from './fields.tsx'

export function ControllersPage(): VNode {
  const { can } = useSession()
  const controllers = usePagedQuery<Controller>('/api/controllers')
  const { data: doors } = usePagedQuery<Door>(can('controllers:write') ? '/api/doors' : undefined)
  const actions = doors && (
    <FormDialogButton
      kind="primary"
      button="Add a controller"
      action="Add"
      onSubmit={(form) => sendChange('POST', '/api/controllers', readControllerForm(form))}
    >
      <ControllerFields doors={doors} />
    </FormDialogButton>
  )
  return (
    <Page
      title="Controllers"
      description="A controller is a small computer that keeps its doors working when the server or the network fails."
      actions={actions}
    >
      <QueryResult query={controllers}>
        {(items) =>
          items.length > 0 ? (
            items.map((controller) => (
              <ControllerCard key={controller.id} controller={controller} doors={doors} />
            ))
          ) : (
            <div class="card">
              <EmptyState title="No controllers">Every door needs the server to open.</EmptyState>
            </div>
          )
        }
      </QueryResult>
    </Page>
  )
}

import type { VNode } from 'preact'
import type { Group, Person } from '../../../src/access-control/index.ts'
import { navigate } from '../../shared/route.ts'
import { EditForm } from '../edit-form.tsx'
import { FormDialogButton } from '../forms.tsx'
import { Card, Page, QueryResult } from '../layout.tsx'
import { RecentEvents } from '../log/events.tsx'
import { callAdminApi, useSession } from '../session.ts'
import { sendChange, usePagedQuery, useQuery } from '../use-query.ts'
import { StatusBadges } from './badges.tsx'
import { CardAndPin } from './card-and-pin.tsx'
import { Exemptions } from './exemptions.tsx'
import { FaceCard } from './face.tsx'
import { getPeopleListPath } from './list.tsx'
import { getPersonFields, PersonFields, type PersonProps, readPersonForm } from './person-fields.tsx'
import { PersonalLinkCard } from './personal-link.tsx'
import { VisitorPass } from './visitors.tsx'

function PersonForm({ person, path }: PersonProps): VNode {
  const groups = usePagedQuery<Group>('/api/groups')
  const { can } = useSession()
  return (
    <QueryResult query={groups}>
      {(groups) => (
        <EditForm
          action="Save"
          path={path}
          record={person}
          getFields={getPersonFields}
          readForm={(form) => readPersonForm(form, can('people:grant'))}
        >
          {(base) => <PersonFields person={base} groups={groups} />}
        </EditForm>
      )}
    </QueryResult>
  )
}

function SuspendButton({ person, path }: PersonProps): VNode {
  const suspended = !person.suspended
  const verb = suspended ? 'Suspend' : 'Reinstate'
  return (
    <FormDialogButton
      button={verb}
      title={`${verb} ${person.name}?`}
      action={verb}
      onSubmit={() => sendChange('PATCH', path, { suspended })}
    >
      <p>
        {suspended
          ? 'No door will open for them until an administrator reinstates them. Nothing is erased.'
          : 'The doors of their groups will open for them again.'}
      </p>
    </FormDialogButton>
  )
}

export function PersonPage({ id }: { id: string }): VNode {
  const { can } = useSession()
  const path = `/api/people/${id}`
  const query = useQuery<Person>(path)
  const props = query.data && { person: query.data, path }

  const actions = props && (
    <>
      {(can('people:grant') || !props.person.suspended) && <SuspendButton {...props} />}

      <FormDialogButton
        button="Delete"
        title={`Delete ${props.person.name}?`}
        action="Delete for good"
        destructive
        onSubmit={() => callAdminApi('DELETE', path).then(() => navigate('people'))}
      >
        <p>
          Their record, face templates, cards and PIN are erased at once. Their events stay in the log,
          without their name, and a roster adds them again only if an administrator allows it. This cannot be
          undone.
        </p>
      </FormDialogButton>
    </>
  )
  const description = query.data && (
    <span class="row">
      <StatusBadges person={query.data} />
      {query.data.reference}
    </span>
  )
  return (
    <Page
      title={query.data?.name ?? 'Person'}
      description={description}
      actions={actions}
      back={{ href: `#/${getPeopleListPath()}`, text: 'People' }}
    >
      <QueryResult query={query}>
        {() =>
          props && (
            <>
              <div class="columns">
                <div class="stack">
                  <VisitorPass {...props} />
                  <Card title="Details">
                    <PersonForm {...props} />
                  </Card>
                </div>
                <div class="stack">
                  <FaceCard {...props} />
                  <CardAndPin {...props} />
                  <Exemptions {...props} />
                  <PersonalLinkCard {...props} />
                </div>
              </div>
              {can('audit:read') && <RecentEvents personId={id} />}
            </>
          )
        }
      </QueryResult>
    </Page>
  )
}

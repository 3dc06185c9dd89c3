import type { VNode } from 'preact'
import type { Group, Person, PersonInput } from '../../../src/access-control/index.ts'
import { Checkbox, Field } from '../../shared/field.tsx'
import { getFormText } from '../forms.tsx'
import { useSession } from '../session.ts'

export const readPersonForm = (form: FormData, withGroups: boolean): PersonInput => ({
  name: getFormText(form, 'name'),
  reference: getFormText(form, 'reference').trim() || null,
  email: getFormText(form, 'email').trim() || null,
  validFrom: getFormText(form, 'validFrom') || null,
  validUntil: getFormText(form, 'validUntil') || null,
  groupIds: withGroups ? form.getAll('group').map(String).toSorted() : undefined,
})

export const getPersonFields = ({
  name,
  reference,
  email,
  validFrom,
  validUntil,
  groups,
}: Person): PersonInput => ({
  name,
  reference,
  email,
  validFrom,
  validUntil,
  groupIds: groups.map(({ id }) => id).toSorted(),
})

function GroupChoices({ person, groups }: { person?: Person; groups: readonly Group[] }): VNode {
  const { can } = useSession()
  // The list may lag behind `person`, and a group without a checkbox would be removed on saving.
  const unlisted = person?.groups.filter(({ id }) => !groups.some((group) => group.id === id)) ?? []
  return (
    <fieldset disabled={!can('people:grant')}>
      <legend>Groups</legend>
      {groups.length === 0 && (
        <p class="hint">There are no groups yet. Doors open only to members of groups.</p>
      )}
      <div class="choices">
        {[...groups, ...unlisted].map(({ id, name }) => (
          <Checkbox
            key={id}
            name="group"
            value={id}
            label={name}
            defaultChecked={person?.groups.some((group) => group.id === id)}
          />
        ))}
      </div>
      {!can('people:grant') && <p class="hint">Only an administrator can change groups.</p>}
    </fieldset>
  )
}

/**
 * `groups` must be loaded first: submitting the form without them would remove the person from every group.
 */
export function PersonFields({ person, groups }: { person?: Person; groups: readonly Group[] }): VNode {
  const { can } = useSession()
  return (
    <>
      <Field label="Name" name="name" defaultValue={person?.name} required />
      <Field
        label="Reference"
        name="reference"
        defaultValue={person?.reference ?? ''}
        hint="A student or staff number. A roster finds them again by it."
      />
      <Field
        label="E-mail address"
        name="email"
        inputMode="email"
        defaultValue={person?.email ?? ''}
        hint={
          person && !can('people:grant')
            ? 'Only an administrator can give them another.'
            : 'For their invitation and personal link.'
        }
      />
      <div class="pair">
        <Field label="First day" name="validFrom" type="date" defaultValue={person?.validFrom ?? ''} />
        <Field
          label="Last day"
          name="validUntil"
          type="date"
          defaultValue={person?.validUntil ?? ''}
          hint="Leave empty for no end."
        />
      </div>
      <GroupChoices person={person} groups={groups} />
    </>
  )
}

/** Props of each section of a person's page. `path` is the person's API path. */
export interface PersonProps {
  readonly person: Person
  readonly path: string
}

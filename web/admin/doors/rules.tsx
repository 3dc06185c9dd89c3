import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Group, Rule, RuleList, TimeWindow } from '../../../src/access-control/index.ts'
import { Checkbox, Select } from '../../shared/field.tsx'
import { EmptyState } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { replaceListItem } from '../edits.ts'
import { DialogButton, Form, FormDialogButton } from '../forms.tsx'
import { Card, QueryResult } from '../layout.tsx'
import { MembersLink } from '../links.tsx'
import { callAdminApi, useSession } from '../session.ts'
import { type Query, sendChange, usePagedQuery, useQuery } from '../use-query.ts'
import type { DoorProps } from './door-props.ts'
import { formatTimeWindow } from './hours.ts'
import { ALWAYS, OFFICE_HOURS, requireDays, ScheduleEditor } from './schedule-editor.tsx'

interface RuleDraft {
  readonly groupId: string
  readonly windows: readonly TimeWindow[]
  readonly onHolidays: boolean
}

function RuleForm({
  rule,
  save,
  close,
}: {
  rule?: Rule
  save: (previous: Rule | undefined, draft: RuleDraft) => Promise<void>
  close: () => void
}): VNode {
  const groups = usePagedQuery<Group>('/api/groups')
  // `rule` follows the server, but the draft replaces only the rule that it began from.
  const [base] = useState(rule)
  const [draft, setDraft] = useState<RuleDraft>(
    rule ?? { groupId: '', windows: [OFFICE_HOURS], onHolidays: false },
  )

  async function submit(): Promise<void> {
    requireDays(draft.windows)
    await save(base, draft)
    close()
  }
  return (
    <Form action="Save the rule" onSubmit={submit} onCancel={close}>
      <Select
        label="Group"
        required
        value={draft.groupId}
        onValue={(groupId) => setDraft({ ...draft, groupId })}
        options={[['', 'Choose a group'], ...(groups.data ?? []).map(({ id, name }) => [id, name] as const)]}
        hint={
          groups.error ??
          (groups.data?.length === 0 && (
            <>
              There are none yet. <a href="#/groups">Add a group</a> first.
            </>
          ))
        }
      />
      <ScheduleEditor
        windows={draft.windows}
        onChange={(windows) => setDraft({ ...draft, windows })}
        onAnyTime={() => setDraft({ ...draft, windows: [ALWAYS], onHolidays: true })}
      />
      <Checkbox
        label="Also on holidays"
        checked={draft.onHolidays}
        onChecked={(onHolidays) => setDraft({ ...draft, onHolidays })}
      />
    </Form>
  )
}

interface RulesCardProps {
  /** The rules to show. Those with a `doorGroup` are edited on that group's page. */
  readonly query: Query<Rule[]>
  readonly emptyText: string
  /** Fetches the latest of the rules that `save` replaces. */
  readonly load: () => Promise<{ rules: Rule[]; version: string }>
  readonly save: (change: { rules: RuleDraft[]; version: string }) => Promise<void>
}

export function RulesCard({ query, emptyText, load, save }: RulesCardProps): VNode {
  const { can, timeZone } = useSession()

  /**
   * Replaces `previous` with `drafts`. The API replaces the whole list, so it is fetched again first:
   * otherwise a stale page would restore a rule that someone else removed.
   */
  async function replaceRule(previous: Rule | undefined, ...drafts: RuleDraft[]): Promise<void> {
    const { rules, version } = await load()
    await save({ rules: replaceListItem<RuleDraft>(rules, previous, drafts, 'rule'), version })
  }
  const renderRuleForm =
    (rule?: Rule) =>
    (close: () => void): VNode => <RuleForm rule={rule} close={close} save={replaceRule} />
  const renderRuleActions = (rule: Rule): VNode | null =>
    rule.doorGroup ? null : (
      <>
        <DialogButton wide kind="quiet" button="Edit" label={`Edit the rule for ${rule.groupName}`}>
          {renderRuleForm(rule)}
        </DialogButton>
        <FormDialogButton
          kind="quiet"
          button="Remove"
          label={`Remove the rule for ${rule.groupName}`}
          action="Remove"
          destructive
          onSubmit={() => replaceRule(rule)}
        >
          <p>
            {rule.groupName} will no longer be admitted during these hours:{' '}
            {rule.windows.map(formatTimeWindow).join('; ')}.
          </p>
        </FormDialogButton>
      </>
    )
  return (
    <Card
      title="Rules"
      description={`Which groups may enter, and when. Times are in ${timeZone}.`}
      actions={
        can('doors:write') && (
          <DialogButton wide kind="primary" button="Add a rule">
            {renderRuleForm()}
          </DialogButton>
        )
      }
    >
      <QueryResult query={query}>
        {(rows) => (
          <Table
            label="List of rules"
            rows={rows}
            rowKey={(rule) =>
              `${rule.groupId} ${rows.filter(({ groupId }) => groupId === rule.groupId).indexOf(rule)}`
            }
            empty={<EmptyState title="No rules yet">{emptyText}</EmptyState>}
            actions={can('doors:write') ? renderRuleActions : undefined}
            columns={{
              Group: ({ groupId, groupName, doorGroup }) => (
                <>
                  <MembersLink groupId={groupId} text={groupName} />
                  {doorGroup && (
                    <p class="hint">
                      From <a href={`#/door-groups/${doorGroup.id}`}>{doorGroup.name}</a>
                    </p>
                  )}
                </>
              ),
              Hours: ({ windows }) =>
                windows.map((window, index) => <p key={index}>{formatTimeWindow(window)}</p>),
              Holidays: ({ onHolidays }) => (onHolidays ? 'Admitted' : 'Not admitted'),
            }}
          />
        )}
      </QueryResult>
    </Card>
  )
}

export function Rules({ path }: DoorProps): VNode {
  const query = useQuery<RuleList>(`${path}/rules`)
  async function loadRules(): ReturnType<RulesCardProps['load']> {
    const { items, version } = await callAdminApi<RuleList>('GET', `${path}/rules`)
    return { rules: items, version }
  }
  return (
    <RulesCard
      query={{ ...query, data: query.data && [...query.data.items, ...query.data.inherited] }}
      emptyText="This door admits nobody."
      load={loadRules}
      save={(change) => sendChange('PUT', `${path}/rules`, change)}
    />
  )
}

import type { ComponentChildren, VNode } from 'preact'
import type { RosterReport } from '../../../src/access-control/index.ts'
import { Checkbox, Select } from '../../shared/field.tsx'
import { Badge } from '../../shared/status.tsx'
import { Table } from '../../shared/table.tsx'
import { formatDate, formatIdentifier } from '../format.ts'

/** The administrator's decisions on an import. `allow` holds line numbers, or "all". */
export interface Decisions {
  readonly allow: readonly string[]
  readonly suspendMissing: string
}

interface Props {
  readonly report: RosterReport
  readonly decisions: Decisions
  readonly onDecide: (decisions: Partial<Decisions>) => void
}

interface RowSectionProps<T> {
  readonly title: string
  readonly total: number
  readonly rows: readonly T[]
  readonly columns: Record<string, (row: T) => ComponentChildren>
  readonly children?: ComponentChildren
}

function RowSection<T>({ title, total, rows, columns, children }: RowSectionProps<T>): VNode | null {
  if (total === 0) return null
  return (
    <div class="stack tight">
      <h3>
        {title}
        {rows.length < total && ` (the first ${rows.length} of ${total})`}
      </h3>
      {children}
      <div class="long">
        <Table label={title} rows={rows} rowKey={(row) => rows.indexOf(row)} columns={columns} />
      </div>
    </div>
  )
}

const Line = ({ line }: { line: number }): number => line
const IDENTITY_COLUMNS = {
  Name: ({ name }: { name: string }) => name,
  Reference: ({ reference }: { reference: string }) => reference,
}
const renderPlaceholder = (text: string): VNode => <span class="muted">{text}</span>
const Groups = ({ groups }: { groups: string[] }): ComponentChildren =>
  groups.join(', ') || <Badge tone="warning">No group</Badge>

function HeldRows({ report: { held, counts }, decisions: { allow }, onDecide }: Props): VNode {
  const allowsAll = allow.includes('all')
  function setAllowed(line: string, checked: boolean): void {
    const others = (allowsAll ? held.map((row) => String(row.line)) : allow).filter((other) => other !== line)
    onDecide({ allow: checked ? [...others, line] : others })
  }
  return (
    <RowSection
      title="Need your confirmation"
      total={counts.held}
      rows={held}
      columns={{
        Allow: ({ line, name }) => (
          <Checkbox
            label={name}
            checked={allowsAll || allow.includes(String(line))}
            onChecked={(checked) => setAllowed(String(line), checked)}
          />
        ),
        Reference: IDENTITY_COLUMNS.Reference,
        Line,
        Why: ({ reasons }) => reasons.map((reason) => <p key={reason}>{reason}</p>),
      }}
    >
      <p class="muted">These changes are left out unless you tick them. The file may be out of date.</p>
      {counts.held > 1 && (
        <Checkbox
          label={`Allow all ${counts.held.toLocaleString('en')}`}
          checked={allowsAll}
          onChecked={(checked) => onDecide({ allow: checked ? ['all'] : [] })}
        />
      )}
    </RowSection>
  )
}

const MISSING_PEOPLE_OPTIONS = [
  ['', 'Leave them as they are'],
  ['same-groups', 'Suspend those who are only in this file’s groups'],
  ['all', 'Suspend them all'],
] as const

function MissingPeople({ report: { missing, counts }, decisions, onDecide }: Props): VNode {
  return (
    <RowSection
      title="Missing from the file"
      total={counts.missing}
      rows={missing}
      columns={{
        ...IDENTITY_COLUMNS,
        Groups,
        'After the import': ({ suspended }) =>
          suspended ? <Badge tone="bad">Suspended</Badge> : <Badge tone="warning">Keeps access</Badge>,
      }}
    >
      <div class="pair">
        <Select<string>
          label="What to do with them"
          hint="A roster may cover only some of your people. Those without a reference are never counted."
          options={MISSING_PEOPLE_OPTIONS}
          value={decisions.suspendMissing}
          onValue={(suspendMissing) => onDecide({ suspendMissing })}
        />
      </div>
    </RowSection>
  )
}

/** Previews a roster import. The sections that need a decision come first. */
export function RosterChanges(props: Props): VNode {
  const { report } = props
  const { counts, newGroups } = report
  const countKinds = ['added', 'changed', 'unchanged', counts.refused > 0 ? 'refused' : 'missing'] as const
  return (
    <>
      <dl class="figures">
        {countKinds.map((kind) => (
          <div key={kind}>
            <dt>{formatIdentifier(kind)}</dt>
            <dd>{counts[kind].toLocaleString('en')}</dd>
          </div>
        ))}
      </dl>
      <RowSection
        title="Refused"
        total={counts.refused}
        rows={report.refused}
        columns={{ Line, Why: ({ message }) => message }}
      />
      <HeldRows {...props} />
      <RowSection
        title="Skipped"
        total={counts.skipped}
        rows={report.skipped}
        columns={{ ...IDENTITY_COLUMNS, Line, Why: ({ message }) => message }}
      />
      <MissingPeople {...props} />
      <RowSection
        title="To change"
        total={counts.changed}
        rows={report.changed}
        columns={{
          ...IDENTITY_COLUMNS,
          Line,
          Changes: ({ changes }) =>
            changes.map(({ field, from, to }) => (
              <p key={field}>
                {formatIdentifier(field)}: {from || 'none'} → {to || 'none'}
              </p>
            )),
        }}
      />
      <RowSection
        title="To add"
        total={counts.added}
        rows={report.added}
        columns={{
          Name: ({ name, suspended }) => (
            <>
              {name} {suspended && <Badge tone="bad">Suspended</Badge>}
            </>
          ),
          Reference: IDENTITY_COLUMNS.Reference,
          Line,
          Groups,
          'First day': ({ validFrom }) => (validFrom ? formatDate(validFrom) : renderPlaceholder('At once')),
          'Last day': ({ validUntil }) => (validUntil ? formatDate(validUntil) : renderPlaceholder('No end')),
          Card: ({ cardEnding }) => (cardEnding === null ? renderPlaceholder('None') : `…${cardEnding}`),
          ...(report.added.some(({ email }) => email) && {
            'E-mail': ({ email }: { email: string | null }) => email ?? renderPlaceholder('None'),
          }),
        }}
      />
      {newGroups.length > 0 && (
        <p>
          <strong>New groups:</strong> {newGroups.join(', ')}
        </p>
      )}
    </>
  )
}

import type { VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import type { RosterReport } from '../../../src/access-control/index.ts'
import { appendQuery, getErrorMessage } from '../../shared/api.ts'
import { FileField, Select } from '../../shared/field.tsx'
import { ErrorNotice, Loading, Notice } from '../../shared/status.tsx'
import { formatCount } from '../format.ts'
import { Form } from '../forms.tsx'
import { Card, Page } from '../layout.tsx'
import { callAdminApi } from '../session.ts'
import { type ColumnMapping, RosterColumns } from './roster-columns.tsx'
import { type Decisions, RosterChanges } from './roster-report.tsx'

const DATE_ORDERS = [
  ['', 'Tell from the file'],
  ['day-first', 'Day first: 31/01/2027'],
  ['month-first', 'Month first: 01/31/2027'],
] as const

const ENCODINGS = [
  ['', 'Unicode (CSV UTF-8), or an Excel workbook'],
  ['windows-1252', 'Western European (Excel’s plain CSV)'],
  ['macintosh', 'Western European (older Mac)'],
  ['windows-1250', 'Central European'],
  ['windows-1257', 'Baltic'],
  ['windows-1251', 'Cyrillic'],
  ['windows-1253', 'Greek'],
  ['windows-1254', 'Turkish'],
  ['windows-1255', 'Hebrew'],
  ['windows-1256', 'Arabic'],
  ['windows-874', 'Thai'],
  ['windows-1258', 'Vietnamese'],
  ['gb18030', 'Chinese, simplified'],
  ['big5', 'Chinese, traditional'],
  ['shift_jis', 'Japanese'],
  ['euc-kr', 'Korean'],
] as const

interface ImportOptions extends Decisions {
  readonly file?: Blob
  readonly dateOrder: string
  readonly encoding: string
  readonly columns: Readonly<Record<number, ColumnMapping>>
}

/** Decisions apply to one parse of one file, so they are reset when the file or its options change. */
const NO_DECISIONS: Decisions = { allow: [], suspendMissing: '' }

function postRoster(
  path: string,
  { file, columns, allow, ...options }: ImportOptions,
  digest?: string,
): Promise<RosterReport> {
  const mappings = Object.entries(columns).map((pair) => pair.join(':'))
  return callAdminApi(
    'POST',
    appendQuery(path, { ...options, columns: mappings.join(), allow: allow.join(), digest }),
    file,
  )
}

function ImportAction({
  report: { applied, counts },
  apply,
}: {
  report: RosterReport
  apply: () => Promise<void>
}): VNode {
  const people = formatCount(counts.added + counts.changed, 'person', 'people')
  const missing = formatCount(counts.suspended, 'missing person', 'missing people')
  if (applied)
    return (
      <Notice tone="good">
        Imported: {people} added or changed{counts.suspended > 0 && `, and ${missing} suspended`}.{' '}
        {counts.skipped > 0 && `${formatCount(counts.skipped, 'change was', 'changes were')} skipped. `}
        <a href="#/people">See the people</a>
      </Notice>
    )
  if (counts.refused > 0)
    return (
      <Notice tone="warning">
        Nothing can be imported while lines are refused. Check the columns’ meanings, or correct the file and
        choose it again.
      </Notice>
    )
  const importing = counts.added + counts.changed > 0
  if (counts.suspended > 0)
    return (
      <Form
        action={importing ? `Import ${people} and suspend ${missing}` : `Suspend ${missing}`}
        onSubmit={apply}
      />
    )
  if (importing) return <Form action={`Import ${people}`} onSubmit={apply} />
  return (
    <Notice>
      {counts.held + counts.skipped > 0
        ? 'As it stands, this import changes nothing.'
        : 'Everyone in this file is already up to date.'}
    </Notice>
  )
}

export function RosterPage(): VNode {
  const [importOptions, setImportOptions] = useState<ImportOptions>({
    dateOrder: '',
    encoding: '',
    columns: {},
    ...NO_DECISIONS,
  })
  const [{ report, error, busy }, setState] = useState<{
    report?: RosterReport
    error?: string
    busy?: boolean
  }>({})
  const latest = useRef(importOptions)

  async function updatePreview(change: Partial<ImportOptions>): Promise<void> {
    const next = { ...importOptions, ...change }
    latest.current = next
    setImportOptions(next)
    // Keep the old preview of the same file while the new one loads, so that the control just used keeps the
    // focus.
    setState({ busy: next.file !== undefined, report: next.file === importOptions.file ? report : undefined })
    if (!next.file) return
    const state = await postRoster('/api/people/import/preview', next).then(
      (report) => ({ report }),
      (error: unknown) => ({ error: getErrorMessage(error) }),
    )
    // Discard the response if the options changed while it was pending.
    if (latest.current === next) setState(state)
  }
  const apply = async (): Promise<void> =>
    setState({ report: await postRoster('/api/people/import', importOptions, report?.digest) })

  return (
    <Page
      title="Import a roster"
      description="You see what would change before anything does."
      back={{ href: '#/people', text: 'People' }}
    >
      <Card
        title="File"
        description="A CSV or Excel (.xlsx) file with a heading row. People are matched by their reference. An empty cell leaves a date or card as it is."
      >
        <pre class="wording">
          <code>
            {
              'reference,name,groups,valid from,valid until,card\ns1001,Full Name,Students;Lab,2027-09-01,2028-06-30,04A1B2C3'
            }
          </code>
        </pre>
        <div class="pair">
          {/* Systems label CSV files in many ways, so the file is given one type. */}
          <FileField
            label="Roster"
            accept=".csv,.tsv,.txt,.xlsx"
            onFiles={([file]) =>
              updatePreview({
                ...NO_DECISIONS,
                columns: {},
                file: file && new Blob([file], { type: 'text/csv' }),
              })
            }
          />
          <Select
            label="Order of dates"
            options={DATE_ORDERS}
            value={importOptions.dateOrder}
            onValue={(dateOrder: string) => updatePreview({ ...NO_DECISIONS, dateOrder })}
          />
          <Select
            label="Encoding"
            options={ENCODINGS}
            value={importOptions.encoding}
            onValue={(encoding: string) => updatePreview({ ...NO_DECISIONS, encoding })}
          />
        </div>
        <ErrorNotice message={error} />
        {busy && !report && <Loading>Reading the roster…</Loading>}
      </Card>
      {report && !report.applied && (
        <Card title="Columns" description="Check what each column means.">
          <RosterColumns
            report={report}
            mappings={importOptions.columns}
            onChange={(columns) => updatePreview({ ...NO_DECISIONS, columns })}
          />
        </Card>
      )}
      {report && (
        <Card title={report.applied ? 'Result' : 'Preview'}>
          {!report.applied && (
            <RosterChanges report={report} decisions={importOptions} onDecide={updatePreview} />
          )}
          {busy ? <Loading>Reading the roster…</Loading> : <ImportAction report={report} apply={apply} />}
        </Card>
      )}
    </Page>
  )
}

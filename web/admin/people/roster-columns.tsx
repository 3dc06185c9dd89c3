import type { VNode } from 'preact'
import type { RosterField, RosterReport } from '../../../src/access-control/index.ts'
import { Select } from '../../shared/field.tsx'
import { Notice } from '../../shared/status.tsx'

export type ColumnMapping = RosterField | 'none'

const MAPPING_LABELS: Record<ColumnMapping, string> = {
  none: 'Not used',
  reference: 'Reference',
  name: 'Whole name',
  givenName: 'Given name',
  familyName: 'Family name',
  groups: 'Groups',
  validFrom: 'First day',
  validUntil: 'Last day',
  card: 'Card',
  email: 'E-mail address',
  status: 'Status, in words',
  active: 'Active: yes or no',
  suspended: 'Suspended: yes or no',
}

interface ColumnsProps {
  readonly report: RosterReport
  /** The user's mappings, by 1-based column number. */
  readonly mappings: Readonly<Record<number, ColumnMapping>>
  readonly onChange: (mappings: Record<number, ColumnMapping>) => void
}

export function RosterColumns({ report: { columns, warnings }, mappings, onChange }: ColumnsProps): VNode {
  return (
    <>
      <div class="filters">
        {columns.map(({ heading, field }, index) => (
          <Select
            key={index}
            label={heading || `Column ${index + 1}`}
            options={Object.entries(MAPPING_LABELS) as [ColumnMapping, string][]}
            value={mappings[index + 1] ?? field ?? 'none'}
            onValue={(mapping) => onChange({ ...mappings, [index + 1]: mapping })}
          />
        ))}
      </div>
      {warnings.length > 0 && <Notice tone="warning">{warnings.join(' ')}</Notice>}
    </>
  )
}

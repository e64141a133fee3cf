import type { AuditEntry } from '@hookline/contract';
import type { ReactNode } from 'react';
import { actionName, actorName } from '../text/audit.ts';
import { changeLines } from '../text/changes.ts';
import { Empty } from './Empty.tsx';
import { Table } from './Table.tsx';
import { Time } from './Time.tsx';

interface AuditTableProps {
  entries: AuditEntry[];
  /** Names what was changed, with whatever links the page has for it. */
  target: (entry: AuditEntry) => ReactNode;
}

export function AuditTable({ entries, target }: AuditTableProps): ReactNode {
  return (
    <Table
      label="Audit log"
      rows={entries}
      keyOf={(entry) => entry.id}
      empty={<Empty title="No changes found">Each change to a setting, an endpoint or a key is listed here.</Empty>}
      columns={[
        {
          title: 'Change',
          className: 'main',
          cell: (entry) => (
            <>
              <strong>{actionName(entry.action)}</strong> <span className="beside">{target(entry)}</span>
              {changeLines(entry).map((line) => (
                <div key={line} className="muted small change">
                  {line}
                </div>
              ))}
              <div className="compact-only muted small">
                {actorName(entry.actor)} · <Time at={entry.created_at} />
              </div>
            </>
          ),
        },
        { title: 'By', className: 'name extra', cell: (entry) => actorName(entry.actor) },
        { title: 'When', className: 'extra muted', cell: (entry) => <Time at={entry.created_at} /> },
      ]}
    />
  );
}

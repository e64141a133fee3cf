import type { OperatorKey } from '@hookline/client';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useApi } from '../../api/ApiProvider.tsx';
import { EVERY, useAnswer } from '../../api/queries.ts';
import { Badge } from '../../components/Badge.tsx';
import { Card } from '../../components/Card.tsx';
import { ConfirmButton, DialogButton } from '../../components/Dialog.tsx';
import { Empty } from '../../components/Empty.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { Pager, usePageQuery } from '../../components/Pager.tsx';
import { Table } from '../../components/Table.tsx';
import { Time } from '../../components/Time.tsx';
import { limitsText } from '../../text/rights.ts';
import { KeysMadeBy } from './KeysMadeBy.tsx';
import { NewOperatorKey } from './NewOperatorKey.tsx';

const timeOrNever = (at: string | null): ReactNode => (at ? <Time at={at} /> : 'never');

/** A maker that is on another page, or has been revoked, is named by its id. */
function makerOf({ created_by: id }: OperatorKey, keys: OperatorKey[]): string | null {
  return id === 'admin' ? 'the admin key' : (keys.find((key) => key.id === id)?.name ?? id);
}

function holder({ id, name, expires_at, last_used_at }: OperatorKey, maker: string | null): ReactNode {
  return (
    <>
      {name} {expires_at && Date.parse(expires_at) <= Date.now() && <Badge tone="bad">Expired</Badge>}
      <div className="compact-only muted small">
        Last used: {timeOrNever(last_used_at)}. Expires: {timeOrNever(expires_at)}.
      </div>
      {maker && <div className="muted small">Made by {maker}</div>}
      <div className="small">
        <Link to={`/audit?actor_id=${id}`}>What it has changed</Link>
      </div>
    </>
  );
}

export function OperatorKeysPage(): ReactNode {
  const api = useApi();
  const keys = useAnswer('GET /operator-keys', { query: usePageQuery() }, EVERY.seldom);
  const revoke = ({ id, name }: OperatorKey): ReactNode => (
    <ConfirmButton
      label="Revoke"
      title="Revoke this key?"
      submit="Revoke key"
      onSubmit={() => api.request('DELETE /operator-keys/{id}', { params: { id } })}
    >
      <p>
        <strong>{name}</strong> stops working, and so do its console sessions and the portal links that it made.
      </p>
      <KeysMadeBy id={id} />
    </ConfirmButton>
  );
  return (
    <>
      <PageHeader
        title="Operator keys"
        summary="One for each person or program. They work in all workspaces, unless limited."
      >
        <DialogButton label="Create key" title="Create an operator key" className="primary">
          {(close) => <NewOperatorKey close={close} />}
        </DialogButton>
      </PageHeader>
      <Card flush>
        <Loaded query={keys}>
          {(page) => (
            <>
              <Table
                label="Operator keys"
                rows={page.data}
                keyOf={(key) => key.id}
                empty={<Empty title="No operator keys">With keys of their own, the audit log can name people.</Empty>}
                columns={[
                  { title: 'Name', className: 'main', cell: (key) => holder(key, makerOf(key, page.data)) },
                  { title: 'ID', className: 'extra muted', cell: (key) => <code>{key.id}</code> },
                  {
                    title: 'Role',
                    cell: (key) => (
                      <>
                        {key.role}
                        <div className="muted small">{limitsText(key)}</div>
                      </>
                    ),
                  },
                  { title: 'Last used', className: 'extra muted', cell: (key) => timeOrNever(key.last_used_at) },
                  { title: 'Expires', className: 'extra muted', cell: (key) => timeOrNever(key.expires_at) },
                  { title: 'Action', cell: revoke },
                ]}
              />
              <Pager page={page} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}

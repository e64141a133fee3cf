import type { ApiKey, Scope } from '@hookline/contract';
import { useState, type ReactNode } from 'react';
import { useApi } from '../../api/ApiProvider.tsx';
import { useAnswer } from '../../api/queries.ts';
import { Card } from '../../components/Card.tsx';
import { ConfirmButton, DialogButton } from '../../components/Dialog.tsx';
import { Empty } from '../../components/Empty.tsx';
import type { Entries } from '../../components/entries.ts';
import { Choice, Group, Input } from '../../components/Fields.tsx';
import { Form } from '../../components/Form.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { Pager, usePageQuery } from '../../components/Pager.tsx';
import { ShownOnce } from '../../components/ShownOnce.tsx';
import { Table, type Column } from '../../components/Table.tsx';
import { Tags } from '../../components/Tags.tsx';
import { Time } from '../../components/Time.tsx';
import { useRights } from '../rights.ts';

const SCOPES: Record<Scope, string> = {
  read: 'See endpoints, deliveries and the feed.',
  write: 'Manage endpoints, redeliver and make portal links. Includes read.',
  publish: 'Publish events. This is for your backend, not for the customer.',
};

const COLUMNS: Column<ApiKey>[] = [
  { title: 'Name', className: 'main', cell: (key) => key.name || 'Unnamed' },
  { title: 'ID', className: 'extra muted', cell: (key) => <code>{key.id}</code> },
  { title: 'Scopes', cell: (key) => <Tags names={key.scopes} /> },
  { title: 'Created', className: 'extra muted', cell: (key) => <Time at={key.created_at} /> },
];

export function ApiKeys({ workspaceId: id }: { workspaceId: string }): ReactNode {
  const api = useApi();
  const { canManage } = useRights();
  const keys = useAnswer('GET /workspaces/{id}/api-keys', { params: { id }, query: usePageQuery() });
  const create = (
    <DialogButton label="Create key" title="Create an API key">
      {(close) => <NewKey workspaceId={id} close={close} />}
    </DialogButton>
  );
  const revoke = (key: ApiKey): ReactNode => (
    <ConfirmButton
      label="Revoke"
      title="Revoke this key?"
      submit="Revoke key"
      onSubmit={() => api.request('DELETE /workspaces/{id}/api-keys/{keyId}', { params: { id, keyId: key.id } })}
    >
      <p>
        <strong>{key.name || key.id}</strong> stops working, and so do the portal links that it made.
      </p>
    </ConfirmButton>
  );
  return (
    <Card title="API keys" actions={canManage && create} flush>
      <Loaded query={keys}>
        {(page) => (
          <>
            <Table
              label="API keys"
              rows={page.data}
              keyOf={(key) => key.id}
              empty={<Empty title="No keys">A key gives access to this workspace alone.</Empty>}
              columns={canManage ? [...COLUMNS, { title: 'Action', cell: revoke }] : COLUMNS}
            />
            <Pager page={page} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function NewKey({ workspaceId: id, close }: { workspaceId: string; close: () => void }): ReactNode {
  const api = useApi();
  const [key, setKey] = useState<string>();
  const create = async (entries: Entries): Promise<void> => {
    const body = { name: entries.text('name') || null, scopes: entries.all('scopes') as Scope[] };
    setKey((await api.request('POST /workspaces/{id}/api-keys', { params: { id }, body })).key);
  };
  if (key) return <ShownOnce label="API key" secret={key} onDone={close} />;
  return (
    <Form submit="Create key" onSubmit={create} onCancel={close}>
      <Input name="name" label="Name" placeholder="Optional" />
      <Group name="scopes" label="Scopes">
        {Object.entries(SCOPES).map(([scope, hint]) => (
          <Choice key={scope} name="scopes" value={scope} label={scope} hint={hint} defaultChecked={scope === 'read'} />
        ))}
      </Group>
    </Form>
  );
}

import type { Role } from '@hookline/contract';
import { useState, type ReactNode } from 'react';
import { useApi } from '../../api/ApiProvider.tsx';
import type { Entries } from '../../components/entries.ts';
import { Choice, Group, Input } from '../../components/Fields.tsx';
import { Form } from '../../components/Form.tsx';
import { ShownOnce } from '../../components/ShownOnce.tsx';
import { TimeInput } from '../../components/TimeInput.tsx';
import { splitNames } from '../../text/lists.ts';

const ROLES: Record<Role, string> = {
  read: 'Sees everything except operator keys and the audit log.',
  support: 'Also redelivers, recovers, sends tests and opens read-only portals.',
  backend: 'For your application. Also publishes, and changes workspaces, their keys and endpoints.',
  admin: 'Does all that the admin key does.',
  publish: 'Only publishes, and cannot sign in here.',
};

export function NewOperatorKey({ close }: { close: () => void }): ReactNode {
  const api = useApi();
  const [key, setKey] = useState<string>();
  const [expiry, setExpiry] = useState('');
  const [chosen, setChosen] = useState<Role>('read');
  const create = async (entries: Entries): Promise<void> => {
    const body = {
      name: entries.text('name'),
      role: chosen,
      workspaces: entries.has('workspaces') ? splitNames(entries.text('workspaces')) : null,
      payloads: !entries.has('payloads'),
      expires_at: expiry || null,
    };
    setKey((await api.request('POST /operator-keys', { body })).key);
  };
  if (key) return <ShownOnce label="Operator key" secret={key} onDone={close} />;
  return (
    <Form submit="Create key" onSubmit={create} onCancel={close}>
      <Input name="name" label="Name" hint="Who or what holds it. The audit log shows this." required />
      <Group name="role" label="Role">
        {Object.entries(ROLES).map(([role, hint]) => (
          <Choice
            key={role}
            type="radio"
            name="role"
            value={role}
            label={role}
            hint={hint}
            defaultChecked={role === chosen}
            onChange={() => setChosen(role as Role)}
          />
        ))}
      </Group>
      {chosen !== 'admin' && (
        <Input
          name="workspaces"
          label="Only these workspaces"
          placeholder="All"
          hint="IDs, or prefixes such as test_*, with commas between."
        />
      )}
      {(chosen === 'read' || chosen === 'support') && (
        <Choice name="payloads" label="Hide payloads" hint="It sees no event data, responses or their headers." />
      )}
      <Group
        name="expires_at"
        label="Expires"
        hint="Without a day, it works until it is revoked. If your own key expires, it ends no later than that."
      >
        <TimeInput label="Expires" value={expiry} onChange={setExpiry} />
      </Group>
    </Form>
  );
}

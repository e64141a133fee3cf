import type { Role } from '@hookline/contract';
import { useState, type ReactNode } from 'react';
import { useApi } from '../../api/ApiProvider.tsx';
import type { Entries } from '../../components/entries.ts';
import { Choice, Group, Input } from '../../components/Fields.tsx';
import { Form } from '../../components/Form.tsx';
import { ShownOnce } from '../../components/ShownOnce.tsx';
import { TimeInput } from '../../components/TimeInput.tsx';

const ROLES: Record<Role, string> = {
  read: 'Sees everything, payloads included, except operator keys and the audit log.',
  support: 'Also redelivers, recovers, sends tests and opens read-only portals.',
  admin: 'Does all that the admin key does.',
  publish: 'Only publishes. This is for your backend, and cannot sign in here.',
};

export function NewOperatorKey({ close }: { close: () => void }): ReactNode {
  const api = useApi();
  const [key, setKey] = useState<string>();
  const [expiry, setExpiry] = useState('');
  const create = async (entries: Entries): Promise<void> => {
    const body = { name: entries.text('name'), role: entries.text('role') as Role, expires_at: expiry || null };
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
            defaultChecked={role === 'read'}
          />
        ))}
      </Group>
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

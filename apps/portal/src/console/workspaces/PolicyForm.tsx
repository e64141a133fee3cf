import type { Workspace } from '@hookline/client';
import type { Policy, PolicyFields } from '@hookline/contract';
import type { ReactNode } from 'react';
import { useApi } from '../../api/ApiProvider.tsx';
import { Card } from '../../components/Card.tsx';
import type { Entries } from '../../components/entries.ts';
import { Group, Input, TextArea } from '../../components/Fields.tsx';
import { Form } from '../../components/Form.tsx';
import { FieldError } from '../../text/faults.ts';
import { useRights } from '../rights.ts';
import { BRANDING_FIELDS, brandingChange } from './branding.ts';
import { POLICY_FIELDS } from './policy-text.ts';
import { confirmRetention } from './retention.ts';

/** An empty field is `undefined`. */
function readPolicy(entries: Entries): PolicyFields {
  const own = POLICY_FIELDS.map(([name, { notation }]): [string, unknown] => {
    try {
      return [name, entries.has(name) ? notation.read(entries.text(name)) : undefined];
    } catch (cause) {
      throw new FieldError(name, (cause as Error).message);
    }
  });
  return Object.fromEntries(own);
}

export function PolicyForm({ workspace }: { workspace: Workspace }): ReactNode {
  const api = useApi();
  const { isAdmin } = useRights();
  const save = async (entries: Entries): Promise<void> => {
    const params = { id: workspace.id };
    const inForce = (await api.request('GET /workspaces/{id}', { params })).policy;
    const policy = { ...entries.changes(readPolicy), ...brandingChange(entries, inForce.portal) };
    const emptied = (Object.keys(policy) as (keyof Policy)[]).filter((name) => policy[name] === undefined);
    confirmRetention(entries, inForce, policy);
    await api.request('PATCH /workspaces/{id}', { params, body: { policy, reset_policy: emptied } });
  };
  return (
    <Card title="Policy">
      <Form submit="Save policy" done="Saved" onSubmit={save}>
        <p className="muted">
          An empty field follows the preset and the server's settings, and shows that value in grey. Write durations as
          30s, 5m, 2h or 7d.
        </p>
        <div className="field-grid">
          {POLICY_FIELDS.map(([name, { label, hint, notation, isLong }]) => {
            const Field = isLong ? TextArea : Input;
            const inForce = notation.show(workspace.policy[name]);
            const isOwn = name in workspace.own_policy;
            return (
              <Field
                key={name}
                name={name}
                label={label}
                hint={hint}
                readOnly={name === 'endpoint_templates' && !isAdmin}
                defaultValue={isOwn ? inForce : ''}
                placeholder={isOwn ? 'As the preset says' : inForce}
              />
            );
          })}
        </div>
        <Group
          name="portal"
          label="Look of the portal and the emails"
          hint="Changing one makes all four this workspace's own. Empty all four to follow the server's settings again."
        >
          <div className="field-grid">
            {BRANDING_FIELDS.map(([name, words]) => (
              <Input
                key={name}
                name={`portal.${name}`}
                {...words}
                defaultValue={workspace.policy.portal[name]}
                placeholder={workspace.own_policy.portal ? undefined : workspace.policy.portal[name]}
              />
            ))}
          </div>
        </Group>
      </Form>
    </Card>
  );
}

import type { Workspace } from '@hookline/client';
import type { ReactNode } from 'react';
import { Card } from '../../components/Card.tsx';
import { Fact, Facts } from '../../components/Facts.tsx';
import { BRANDING_FIELDS } from './branding.ts';
import { POLICY_FIELDS } from './policy-text.ts';

/** In place of the forms, for a role that cannot change them. */
export function WorkspaceFacts({
  workspace: { contact_email, payload_version, preset, policy },
}: {
  workspace: Workspace;
}): ReactNode {
  return (
    <Card title="Settings and policy">
      <Facts>
        <Fact name="Contact email">{contact_email}</Fact>
        <Fact name="Payload version">{payload_version}</Fact>
        <Fact name="Preset">{preset}</Fact>
        {POLICY_FIELDS.map(([name, { label, notation }]) => (
          <Fact key={name} name={label}>
            {notation.show(policy[name])}
          </Fact>
        ))}
        {BRANDING_FIELDS.map(([name, { label }]) => (
          <Fact key={name} name={label}>
            {policy.portal[name]}
          </Fact>
        ))}
      </Facts>
    </Card>
  );
}

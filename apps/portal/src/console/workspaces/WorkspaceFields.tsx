import type { Workspace } from '@hookline/client';
import type { CreateWorkspace, PresetName } from '@hookline/contract';
import type { ReactNode } from 'react';
import type { Entries } from '../../components/entries.ts';
import { Input, Select } from '../../components/Fields.tsx';

const PRESET_NAMES: PresetName[] = ['combined', 'split', 'standard'];

export function readWorkspace(entries: Entries): Omit<CreateWorkspace, 'id'> {
  return {
    name: entries.text('name'),
    contact_email: entries.text('contact_email') || null,
    payload_version: entries.text('payload_version') || undefined,
    preset: PRESET_NAMES.find((name) => name === entries.text('preset')),
  };
}

/** Of a workspace that is being edited, or else of a new one. */
export function WorkspaceFields({ workspace }: { workspace?: Workspace }): ReactNode {
  return (
    <>
      <Input name="name" label="Name" required defaultValue={workspace?.name} />
      <Input
        name="contact_email"
        label="Contact email"
        type="email"
        placeholder="Optional"
        hint="Told when an endpoint looks dead or is disabled."
        defaultValue={workspace?.contact_email ?? ''}
      />
      <Select
        name="preset"
        label="Preset"
        hint="The policy that it starts from: format, retries and retention."
        defaultValue={workspace?.preset}
      >
        {!workspace && <option value="">The server's default</option>}
        {PRESET_NAMES.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </Select>
      <Input
        name="payload_version"
        label="Payload version"
        type="date"
        required={workspace !== undefined}
        hint={`It gets each event in the shape that the type had on this day.${workspace ? '' : ' Today, if empty.'}`}
        defaultValue={workspace?.payload_version}
      />
    </>
  );
}

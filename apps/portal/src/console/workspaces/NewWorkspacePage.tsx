import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { useApi } from '../../api/ApiProvider.tsx';
import { Card } from '../../components/Card.tsx';
import type { Entries } from '../../components/entries.ts';
import { Input } from '../../components/Fields.tsx';
import { Form } from '../../components/Form.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { useRights } from '../rights.ts';
import { readWorkspace, WorkspaceFields } from './WorkspaceFields.tsx';

const BACK = { to: '/workspaces', label: 'Workspaces' };

export function NewWorkspacePage(): ReactNode {
  const api = useApi();
  const navigate = useNavigate();
  const { workspaces } = useRights();
  const create = async (entries: Entries): Promise<void> => {
    const body = { id: entries.text('id') || undefined, ...readWorkspace(entries) };
    const { id } = await api.request('POST /workspaces', { body });
    await navigate(`/workspaces/${id}`, { replace: true });
  };
  return (
    <div className="narrow stack">
      <PageHeader title="Create workspace" back={BACK} />
      <Card>
        <Form submit="Create workspace" onSubmit={create} onCancel={() => navigate(BACK.to, { replace: true })}>
          <WorkspaceFields />
          <Input
            name="id"
            label="ID"
            required={workspaces !== null}
            placeholder={workspaces?.join(', ') ?? 'Made for you if empty'}
            hint={`Your own ID for this customer, ${workspaces ? 'among those that you are limited to' : 'if you like'}. It cannot be changed.`}
          />
        </Form>
      </Card>
    </div>
  );
}

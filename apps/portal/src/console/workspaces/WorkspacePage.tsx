import type { Workspace } from '@hookline/client';
import { OPERATOR_WORKSPACE } from '@hookline/contract';
import type { ReactNode } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { useApi } from '../../api/ApiProvider.tsx';
import { useExactAnswer } from '../../api/queries.ts';
import { Card } from '../../components/Card.tsx';
import { ConfirmButton } from '../../components/Dialog.tsx';
import type { Entries } from '../../components/entries.ts';
import { Input } from '../../components/Fields.tsx';
import { Form } from '../../components/Form.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { FieldError } from '../../text/faults.ts';
import { PortalLink } from '../PortalLink.tsx';
import { useRights } from '../rights.ts';
import { ApiKeys } from './ApiKeys.tsx';
import { PolicyForm } from './PolicyForm.tsx';
import { confirmRetention } from './retention.ts';
import { WorkspaceFacts } from './WorkspaceFacts.tsx';
import { readWorkspace, WorkspaceFields } from './WorkspaceFields.tsx';

export function WorkspacePage(): ReactNode {
  const api = useApi();
  const { id = '' } = useParams();
  const { canManage, canSupport } = useRights();
  const query = useExactAnswer('GET /workspaces/{id}', { params: { id } });
  const save = async (entries: Entries, { policy, own_policy }: Workspace): Promise<void> => {
    const body = entries.changes(readWorkspace);
    // The presets all keep events equally long.
    if (body.preset && !own_policy.delivery_retention_seconds)
      confirmRetention(entries, policy, { delivery_retention_seconds: undefined });
    await api.request('PATCH /workspaces/{id}', { params: { id }, body });
  };
  return (
    <Loaded query={query} page>
      {(workspace) => (
        <>
          <PageHeader
            title={workspace.name}
            back={{ to: '/workspaces', label: 'Workspaces' }}
            summary={<code>{id}</code>}
          >
            {canSupport && (
              <PortalLink workspaceId={id} className="button primary outward">
                Open portal
              </PortalLink>
            )}
            {canManage && (
              <>
                <Link className="button" to={`/publish?workspace=${id}`}>
                  Publish a trial event
                </Link>
                {id !== OPERATOR_WORKSPACE && <DeleteWorkspace id={id} />}
              </>
            )}
          </PageHeader>
          {canManage ? (
            <Card title="Settings">
              <Form submit="Save settings" done="Saved" onSubmit={(entries) => save(entries, workspace)}>
                <div className="field-grid">
                  <WorkspaceFields workspace={workspace} />
                </div>
              </Form>
            </Card>
          ) : (
            <WorkspaceFacts workspace={workspace} />
          )}
          <ApiKeys workspaceId={id} />
          {canManage && <PolicyForm workspace={workspace} />}
        </>
      )}
    </Loaded>
  );
}

function DeleteWorkspace({ id }: { id: string }): ReactNode {
  const api = useApi();
  const navigate = useNavigate();
  const remove = async (entries: Entries): Promise<void> => {
    if (entries.text('id') !== id) throw new FieldError('id', `Type ${id} to confirm.`);
    await api.request('DELETE /workspaces/{id}', { params: { id } });
    await navigate('/workspaces', { replace: true });
  };
  return (
    <ConfirmButton label="Delete" title="Delete this workspace?" submit="Delete workspace" onSubmit={remove}>
      <p>Its deliveries and keys stop at once, and its endpoints, events and log are erased. This cannot be undone.</p>
      <Input name="id" label={`Type ${id} to confirm`} required />
    </ConfirmButton>
  );
}

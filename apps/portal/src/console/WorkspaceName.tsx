import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useAnswer } from '../api/queries.ts';

/** A link with the workspace's name, and its id. A workspace that has been deleted has only the id. */
export function WorkspaceName({ id }: { id: string }): ReactNode {
  const { data: workspace } = useAnswer('GET /workspaces/{id}', { params: { id } });
  return (
    <>
      {workspace?.id === id && (
        <>
          <Link className="over-row" to={`/workspaces/${id}`}>
            {workspace.name}
          </Link>{' '}
        </>
      )}
      <code className="muted">{id}</code>
    </>
  );
}

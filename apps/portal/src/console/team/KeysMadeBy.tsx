import type { ReactNode } from 'react';
import { useAnswer } from '../../api/queries.ts';
import { Loaded } from '../../components/Loaded.tsx';

/** For whoever is about to revoke the key `id`. */
export function KeysMadeBy({ id }: { id: string }): ReactNode {
  const keys = useAnswer('GET /operator-keys', { query: { created_by: id, limit: 500 } });
  return (
    <Loaded query={keys}>
      {({ data, has_more }) =>
        data.length === 0 ? (
          <p>It has made no other operator key.</p>
        ) : (
          <>
            <p>These keys that it made go on working. If it has leaked, revoke them too.</p>
            <ul aria-label="Keys that it made">
              {data.map((key) => (
                <li key={key.id}>
                  {key.name} ({key.role}), <code>{key.id}</code>
                </li>
              ))}
              {has_more && <li>It has made more than these.</li>}
            </ul>
          </>
        )
      }
    </Loaded>
  );
}

import type { Endpoint } from '@hookline/client';
import { useState, type ReactNode } from 'react';
import { useAnswer } from '../../api/queries.ts';
import { Code } from '../../components/Code.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { Segments } from '../../components/Segments.tsx';

export function VerifySnippet({ endpoint }: { endpoint: Endpoint }): ReactNode {
  const verifiers = useAnswer('GET /webhook-endpoints/{id}/verifiers', { params: { id: endpoint.id } });
  const [chosen, setChosen] = useState<string>();
  return (
    <div className="stack">
      <p>
        Check each request before you trust it. Pass the body as it arrived, not parsed and printed again. Then answer
        with a 2xx status.
      </p>
      <Loaded query={verifiers}>
        {({ data }) => {
          const shown = data.find(({ language }) => language === chosen) ?? data[0];
          if (!shown)
            return <p>This format signs a value that is not in the request, so there is no ready code for it.</p>;
          return (
            <>
              <div>
                <Segments
                  label="Language"
                  options={data.map(({ language }) => language)}
                  value={shown.language}
                  onChange={setChosen}
                />
              </div>
              <Code label={shown.language} indented text={shown.code} />
              <p className="muted">{shown.needs}</p>
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

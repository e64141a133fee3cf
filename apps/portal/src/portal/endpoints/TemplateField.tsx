import type { Arguments, Endpoint } from '@hookline/client';
import { RawJson } from '@hookline/contract';
import { useState, type ReactNode } from 'react';
import { useApi } from '../../api/ApiProvider.tsx';
import { exactField, type Exact } from '../../api/exact.ts';
import { useAction, useAnswer, useCatalogue } from '../../api/queries.ts';
import { shapeOf } from '../../api/shapes.ts';
import { ActionButton } from '../../components/ActionButton.tsx';
import { Code } from '../../components/Code.tsx';
import { ErrorNotice } from '../../components/ErrorNotice.tsx';
import { Select, TextArea } from '../../components/Fields.tsx';
import { typedJson } from '../../text/json.ts';
import { HIDDEN_PAYLOAD } from '../../text/rights.ts';
import { formatTime } from '../../text/times.ts';
import { useSession } from '../session.ts';

const HINT =
  'JSON that is sent and signed in place of the usual body. It may hold {{id}}, {{type}}, {{created_at}}, {{data}} and {{data.some.path}}.';

export function TemplateField({ endpoint }: { endpoint?: Exact<Endpoint> }): ReactNode {
  const [template, setTemplate] = useState((endpoint && exactField(endpoint, 'template')) ?? '');
  return (
    <div className="stack">
      <TextArea
        name="template"
        label="Template"
        rows={4}
        placeholder='{"text": "Invoice {{data.number}} was paid"}'
        hint={endpoint ? HINT : `${HINT} You can preview it once the endpoint is added.`}
        value={template}
        onChange={(event) => setTemplate(event.target.value)}
      />
      {endpoint && <Preview endpoint={endpoint} template={template.trim()} />}
    </div>
  );
}

interface Sample {
  key: string;
  label: string;
  event: Arguments<'POST /webhook-endpoints/{id}/preview'>['body'];
}

/** The latest events, the catalogue's examples, and one that is always there. */
function useSamples(version: string): Sample[] {
  const events = useAnswer('GET /events', { query: { order: 'desc', limit: 10 } }).data?.data ?? [];
  const examples = (useCatalogue().data ?? []).flatMap((type) => {
    const example = exactField(shapeOf(type, version), 'example');
    if (!example) return [];
    return {
      key: type.name,
      label: `${type.name}, an example`,
      event: { type: type.name, data: new RawJson(example) },
    };
  });
  return [
    ...events
      .filter(({ erased }) => !erased)
      .map(({ id, type, created_at }) => ({
        key: id,
        label: `${type}, ${formatTime(created_at)}`,
        event: { event_id: id },
      })),
    ...examples,
    { key: '*', label: 'An event with no data', event: { type: 'webhook.test', data: {} } },
  ];
}

function Preview({ endpoint: { id, payload_version }, template }: { endpoint: Endpoint; template: string }): ReactNode {
  const api = useApi();
  const { payloadVersion } = useSession();
  const samples = useSamples(payload_version ?? payloadVersion);
  const [chosen, setChosen] = useState<string>();
  const sample = samples.find(({ key }) => key === chosen) ?? samples[0]!;
  const [shown, setShown] = useState<{ template: string; key: string; body: string }>();
  const preview = useAction(async () => {
    setChosen(sample.key);
    const body = { ...sample.event, template: template ? typedJson('template', template) : null };
    const answer = await api.request('POST /webhook-endpoints/{id}/preview', { params: { id }, body });
    setShown({ template, key: sample.key, body: answer.body ?? HIDDEN_PAYLOAD });
  });
  return (
    <>
      <Select name="sample" label="Preview with" value={sample.key} onChange={(event) => setChosen(event.target.value)}>
        {samples.map(({ key, label }) => (
          <option key={key} value={key}>
            {label}
          </option>
        ))}
      </Select>
      <ActionButton action={preview}>Preview</ActionButton>
      <ErrorNotice error={preview.error} />
      {shown?.template === template && shown.key === sample.key && (
        <Code label="Body that would be sent" text={shown.body} />
      )}
    </>
  );
}

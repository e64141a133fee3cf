import type { EventType, Receipt } from '@hookline/client';
import { memberOf, membersOf, rawEntries } from '@hookline/contract';
import { useState, type ReactNode } from 'react';
import { useApi } from '../api/ApiProvider.tsx';
import { exactField, type Exact } from '../api/exact.ts';
import { useCatalogue } from '../api/queries.ts';
import { useFilters } from '../components/address.ts';
import { Card } from '../components/Card.tsx';
import type { Entries } from '../components/entries.ts';
import { Input, TextArea } from '../components/Fields.tsx';
import { Form } from '../components/Form.tsx';
import { PageHeader } from '../components/PageHeader.tsx';
import { TYPE_SUGGESTIONS, TypeSuggestions } from '../components/TypeSuggestions.tsx';
import { indentJson, typedJson } from '../text/json.ts';
import { EventOutcome } from './EventOutcome.tsx';
import { WorkspaceInput } from './WorkspaceInput.tsx';

const PLAIN_EXAMPLE = '{"message":"Hello from Hookline"}';

function earlierExamples(type: Exact<EventType>): string {
  const shapes = membersOf(exactField(type, 'before') ?? '{}');
  return indentJson(`{${shapes.map(({ key, text }) => `"${key}":${memberOf(text, 'example')?.text}`).join()}}`);
}

export function PublishPage(): ReactNode {
  const api = useApi();
  const [{ workspace }, changeAddress] = useFilters('workspace');
  const [type, setType] = useState('trial.hello');
  const [typedData, setTypedData] = useState<string>();
  const [published, setPublished] = useState<{ workspaceId: string; event: Receipt }>();

  const described = useCatalogue().data?.find(({ name }) => name === type.trim());
  const example = indentJson((described && exactField(described, 'example')) ?? PLAIN_EXAMPLE);
  const earlier = described?.before && earlierExamples(described);

  const publish = async (entries: Entries): Promise<void> => {
    const body = {
      workspace_id: entries.text('workspace_id'),
      type: entries.text('type'),
      resource_id: entries.text('resource_id') || null,
      data: typedJson('data', entries.text('data')),
      data_before: entries.has('data_before')
        ? rawEntries(typedJson('data_before', entries.text('data_before')))
        : null,
    };
    setPublished({ workspaceId: body.workspace_id, event: await api.request('POST /events', { body }) });
    changeAddress({ workspace: body.workspace_id });
  };

  return (
    <>
      <PageHeader
        title="Publish a trial event"
        summary="It is a real event: it joins the workspace's feed, and its endpoints will act on it."
      />
      <Card>
        <Form submit="Publish" done="Published" onSubmit={publish}>
          <div className="field-grid">
            <WorkspaceInput defaultValue={workspace} required />
            <Input
              name="type"
              label="Event type"
              list={TYPE_SUGGESTIONS}
              required
              value={type}
              onChange={(event) => setType(event.target.value)}
            />
            <Input name="resource_id" label="Resource ID" placeholder="Optional" />
          </div>
          <TextArea
            name="data"
            label="Data"
            hint="Any JSON, sent as it is written. A type from the catalogue starts with its example."
            rows={8}
            required
            value={typedData ?? example}
            onChange={(event) => setTypedData(event.target.value)}
          />
          {earlier && (
            <TextArea
              key={described.name}
              name="data_before"
              label="Data before"
              hint="By date, the data for endpoints whose payload version is before it."
              rows={8}
              defaultValue={earlier}
            />
          )}
          <TypeSuggestions />
        </Form>
      </Card>
      {published && <EventOutcome key={published.event.id} {...published} />}
    </>
  );
}

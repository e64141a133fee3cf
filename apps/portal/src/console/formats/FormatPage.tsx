import { useRef, type ReactNode } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { useApi } from '../../api/ApiProvider.tsx';
import { useExactAnswer } from '../../api/queries.ts';
import { Badge } from '../../components/Badge.tsx';
import { Card } from '../../components/Card.tsx';
import { Code } from '../../components/Code.tsx';
import { ConfirmButton } from '../../components/Dialog.tsx';
import type { Entries } from '../../components/entries.ts';
import { Form } from '../../components/Form.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { FieldError } from '../../text/faults.ts';
import { useRights } from '../rights.ts';
import { definitionOf, readDefinition, saveDefinition } from './definition.ts';
import { DefinitionField } from './DefinitionField.tsx';

const BACK = { to: '/formats', label: 'Formats' };

export function FormatPage(): ReactNode {
  const { name = '' } = useParams();
  const { isAdmin } = useRights();
  return (
    <div className="narrow stack">
      <Loaded query={useExactAnswer('GET /formats/{name}', { params: { name } })} page>
        {({ built_in, json }) => (
          <>
            <PageHeader title={name} back={BACK} badge={built_in && <Badge tone="neutral">Built in</Badge>}>
              {isAdmin && (
                <>
                  <Link className="button" to={`/new-format?from=${name}`}>
                    Make a copy
                  </Link>
                  {!built_in && <DeleteFormat name={name} />}
                </>
              )}
            </PageHeader>
            <Card>
              {isAdmin && !built_in ? (
                <EditFormat name={name} definition={definitionOf(json)} />
              ) : (
                <Code label="Definition" text={definitionOf(json)} indented />
              )}
            </Card>
          </>
        )}
      </Loaded>
    </div>
  );
}

/** A definition's parts only work together, so it is saved whole, and never over someone else's change. */
function EditFormat({ name, definition }: { name: string; definition: string }): ReactNode {
  const api = useApi();
  const known = useRef(definition);
  const save = async (entries: Entries): Promise<void> => {
    if ((await readDefinition(api, name)) !== known.current)
      throw new FieldError('definition', 'Someone has changed this format meanwhile. Copy your text, and reload.');
    entries.confirm(
      'Every endpoint with this format gets the change at its next attempt. A receiver that expects the old one will refuse it.',
      'Change it for all',
    );
    known.current = await saveDefinition(api, name, entries.text('definition'));
  };
  return (
    <Form submit="Save format" done="Saved" onSubmit={save}>
      <DefinitionField definition={definition} />
    </Form>
  );
}

function DeleteFormat({ name }: { name: string }): ReactNode {
  const api = useApi();
  const navigate = useNavigate();
  const remove = async (): Promise<void> => {
    await api.request('DELETE /formats/{name}', { params: { name } });
    await navigate(BACK.to, { replace: true });
  };
  return (
    <ConfirmButton label="Delete" title="Delete this format?" submit="Delete format" onSubmit={remove}>
      <p>This is refused while an endpoint or a policy names it.</p>
    </ConfirmButton>
  );
}

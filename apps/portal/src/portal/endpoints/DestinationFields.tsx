import type { Endpoint } from '@hookline/client';
import { trustPolicy, type DestinationField, type DestinationType } from '@hookline/contract';
import { useState, type ReactNode } from 'react';
import { useAnswer } from '../../api/queries.ts';
import { Code } from '../../components/Code.tsx';
import { Fact } from '../../components/Facts.tsx';
import { Input, Select } from '../../components/Fields.tsx';
import { useSession } from '../session.ts';
import { useDestinationTypes } from './destination.ts';

type Stored = Endpoint['destination'] | undefined;

const shownValue = (stored: Stored, { name }: DestinationField): string =>
  (stored as Partial<Record<DestinationField['name'], string | null>> | null | undefined)?.[name] ?? '';

interface Props {
  /** Missing for a new endpoint, which alone has a choice of type. */
  endpoint?: Pick<Endpoint, 'destination'>;
  /** The field of the URL, whose label and example depend on the type. */
  children: (url: DestinationType['url'] | undefined) => ReactNode;
}

/** Where deliveries go: a webhook's URL, or a queue or a bucket with its fields. */
export function DestinationFields({ endpoint, children }: Props): ReactNode {
  const allowed = useSession().policy.destinations;
  const types = useDestinationTypes().data?.data ?? [];
  const [name, setName] = useState<string>(endpoint?.destination?.type ?? '');
  const chosen = types.find(({ type }) => type === name);
  const offered = types.filter(({ type }) => allowed.includes(type));
  return (
    <>
      {endpoint && <input type="hidden" name="destination.type" value={name} />}
      {!endpoint && offered.length > 0 && (
        <Select
          name="destination.type"
          label="Deliver to"
          hint={chosen?.description}
          value={name}
          onChange={(event) => setName(event.target.value)}
        >
          <option value="">A webhook</option>
          {offered.map(({ type, label }) => (
            <option key={type} value={type}>
              {label}
            </option>
          ))}
        </Select>
      )}
      {children(chosen?.url)}
      {chosen && (
        <div key={name} className="field-grid">
          {chosen.fields.map((field) => (
            <TypeField key={field.name} field={field} stored={endpoint?.destination} />
          ))}
        </div>
      )}
      {chosen?.fields.some((field) => field.name === 'role_arn') && <TrustPolicy />}
    </>
  );
}

function TypeField({ field, stored }: { field: DestinationField; stored: Stored }): ReactNode {
  const { label, description: hint, required, secret, options } = field;
  const common = { name: `destination.${field.name}`, label, hint, required, defaultValue: shownValue(stored, field) };
  if (options) {
    return (
      <Select {...common}>
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </Select>
    );
  }
  const placeholder = stored?.has_access_key ? 'Stored; leave empty to keep it' : undefined;
  return <Input {...common} {...(secret && { type: 'password', autoComplete: 'new-password', placeholder })} />;
}

function TrustPolicy(): ReactNode {
  const workspace = useAnswer('GET /me', {}).data?.workspace;
  if (!workspace) return null;
  const { aws_principal_arn: principal, aws_external_id: externalId } = workspace;
  return (
    <details>
      <summary>The trust policy for a role</summary>
      <div className="stack">
        <p className="hint">
          Paste this into your role. A role that can be assumed without this external id is refused.
          {!principal && ' Ask support for the ARN that goes under Principal.'}
        </p>
        <Code label="Trust policy" text={trustPolicy(principal, externalId)} />
      </div>
    </details>
  );
}

/** For an endpoint's list of facts. */
export function DestinationFacts({ destination }: { destination: NonNullable<Stored> }): ReactNode {
  const type = useDestinationTypes().data?.data.find((each) => each.type === destination.type);
  return (
    <>
      <Fact name="Delivers to">{type?.label}</Fact>
      {type?.fields.map((field) => (
        <Fact key={field.name} name={field.label}>
          {field.secret ? destination.has_access_key && 'Set' : shownValue(destination, field)}
        </Fact>
      ))}
    </>
  );
}

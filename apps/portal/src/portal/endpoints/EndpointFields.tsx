import type { Endpoint } from '@hookline/client';
import type { ReactNode } from 'react';
import { exactField, type Exact } from '../../api/exact.ts';
import { useAnswer } from '../../api/queries.ts';
import { Choice, Input, Select, TextArea } from '../../components/Fields.tsx';
import { useSession } from '../session.ts';
import { OAuth2Fields, TlsFields } from './CredentialFields.tsx';
import { DestinationFields } from './DestinationFields.tsx';
import { headerLines } from './endpoint-settings.ts';
import { formatTitle } from './formats.ts';
import { TemplateField } from './TemplateField.tsx';
import { TypePicker } from './TypePicker.tsx';

/** Of an endpoint that is being edited, or else of a new one. */
export function EndpointFields({ endpoint }: { endpoint?: Exact<Endpoint> }): ReactNode {
  const headers = headerLines(endpoint?.headers ?? {});
  const holdsSecrets =
    endpoint?.has_basic_auth || headers !== '' || Boolean(endpoint?.oauth2 ?? endpoint?.tls?.expires_at);
  const { policy } = useSession();
  return (
    <>
      <DestinationFields endpoint={endpoint}>
        {(url) => (
          <Input
            name="url"
            label={url?.label ?? 'URL'}
            inputMode="url"
            required
            placeholder={url?.example ?? 'https://example.com/webhooks'}
            defaultValue={endpoint?.url}
            hint={
              url
                ? endpoint && 'Changing the scheme, host or port needs the credentials again.'
                : holdsSecrets &&
                  'Changing the scheme, host or port drops the stored password, headers, OAuth2 settings and client certificate.'
            }
          />
        )}
      </DestinationFields>
      <TextArea
        name="description"
        label="Description"
        className="prose"
        rows={1}
        placeholder="Optional"
        defaultValue={endpoint?.description ?? ''}
      />
      <TypePicker events={endpoint?.events ?? ['*']} />
      <Input
        name="alert_email"
        label="Alert address"
        type="email"
        placeholder="Optional"
        hint="It gets an email when this endpoint keeps failing or is disabled."
        defaultValue={endpoint?.alert_email ?? ''}
      />
      <details>
        <summary>OAuth2 and certificates</summary>
        <div className="stack">
          {!endpoint?.destination && <OAuth2Fields oauth2={endpoint?.oauth2} />}
          <TlsFields tls={endpoint?.tls} />
        </div>
      </details>
      {policy.endpoint_templates && (
        <details>
          <summary>Body template</summary>
          <TemplateField endpoint={endpoint} />
        </details>
      )}
      <details>
        <summary>Advanced</summary>
        <div className="stack">
          {!endpoint && <SigningFields />}
          <div className="field-grid">
            <Input
              name="max_concurrency"
              label="Requests at once"
              type="number"
              min={1}
              max={256}
              placeholder="32"
              required={endpoint !== undefined}
              defaultValue={endpoint?.max_concurrency}
            />
            <Input
              name="rate_limit_per_second"
              label="Requests a second"
              type="number"
              min={1}
              placeholder="No limit"
              defaultValue={endpoint?.rate_limit_per_second ?? ''}
            />
          </div>
          <Choice
            name="ordered"
            label="Deliver in order"
            hint="Events that share an ordering key go one at a time. One that is being retried holds back the rest."
            defaultChecked={endpoint?.ordered}
          />
          <TextArea
            name="filter"
            label="Filter"
            placeholder='{"data.amount": {"$gte": 100}, "data.asset": "USDT"}'
            hint="JSON. All conditions must hold. Operators: $eq $ne $in $nin $gt $gte $lt $lte $exists."
            defaultValue={endpoint && exactField(endpoint, 'filter')}
          />
          <TextArea
            name="headers"
            label="Custom headers"
            placeholder="X-Api-Key: value"
            hint="One on each line. Values are stored encrypted; leave the asterisks to keep one."
            defaultValue={headers}
          />
          {endpoint?.has_basic_auth && <Choice name="drop_basic_auth" label="Remove the URL's user and password" />}
        </div>
      </details>
    </>
  );
}

/** What the portal asks only at the start. */
function SigningFields(): ReactNode {
  const usual = useSession().policy.format;
  const formats = useAnswer('GET /formats', {}).data?.data ?? [];
  const names = [...new Set([usual, ...formats.map(({ name }) => name)])];
  return (
    <div className="field-grid">
      {names.length > 1 && (
        <Select name="format" label="Signature format" defaultValue={usual}>
          {names.map((name) => (
            <option key={name} value={name}>
              {formatTitle(name)}
            </option>
          ))}
        </Select>
      )}
      <Input name="secret" label="Your own secret" placeholder="Made for you if empty" />
    </div>
  );
}

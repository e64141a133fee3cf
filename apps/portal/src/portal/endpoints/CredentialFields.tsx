import type { Endpoint } from '@hookline/client';
import { useState, type ReactNode } from 'react';
import { Choice, Group, Input, Select, TextArea } from '../../components/Fields.tsx';

const KEPT = 'Stored; leave empty to keep it';
const CERTIFICATE = '-----BEGIN CERTIFICATE-----';

export function OAuth2Fields({ oauth2 }: { oauth2?: Endpoint['oauth2'] }): ReactNode {
  const [isOn, setIsOn] = useState(Boolean(oauth2));
  return (
    <Group name="oauth2" label="OAuth2">
      <Choice
        name="uses_oauth2"
        label="Send a bearer token"
        hint="It is fetched from your token server with the client-credentials grant."
        checked={isOn}
        onChange={(event) => setIsOn(event.target.checked)}
      />
      <div className="stack" hidden={!isOn}>
        <Input
          name="oauth2.token_url"
          label="Token URL"
          inputMode="url"
          required={isOn}
          defaultValue={oauth2?.token_url}
        />
        <div className="field-grid">
          <Input name="oauth2.client_id" label="Client ID" required={isOn} defaultValue={oauth2?.client_id} />
          <Input
            name="oauth2.client_secret"
            label="Client secret"
            type="password"
            autoComplete="new-password"
            required={isOn && !oauth2}
            placeholder={oauth2 ? KEPT : undefined}
          />
          <Input name="oauth2.scope" label="Scope" placeholder="Optional" defaultValue={oauth2?.scope ?? ''} />
          <Input name="oauth2.audience" label="Audience" placeholder="Optional" defaultValue={oauth2?.audience ?? ''} />
          <Input name="oauth2.resource" label="Resource" placeholder="Optional" defaultValue={oauth2?.resource ?? ''} />
          <Select name="oauth2.client_auth" label="Send the ID and secret" defaultValue={oauth2?.client_auth}>
            <option value="basic">As Basic authentication</option>
            <option value="basic_raw">As Basic authentication, not form-encoded</option>
            <option value="body">In the request's body</option>
          </Select>
        </div>
      </div>
    </Group>
  );
}

export function TlsFields({ tls }: { tls?: Endpoint['tls'] }): ReactNode {
  const hasCertificate = Boolean(tls?.expires_at);
  const authorities = tls?.authorities.map(({ subject }) => subject) ?? [];
  return (
    <Group name="tls" label="Certificates">
      <div className="field-grid">
        <TextArea
          name="tls.client_cert"
          label="Client certificate"
          placeholder={hasCertificate ? KEPT : CERTIFICATE}
          hint="In PEM, with its intermediates, if your server asks for one."
        />
        <TextArea
          name="tls.client_key"
          label="Private key"
          placeholder={hasCertificate ? KEPT : 'In PEM, without a passphrase'}
          hint="It is stored encrypted, and never shown."
        />
      </div>
      {hasCertificate && <Choice name="drop_client_cert" label="Remove the client certificate" hint={tls?.subject} />}
      <TextArea
        name="tls.ca"
        label="Your own authority"
        placeholder={authorities.length > 0 ? KEPT : CERTIFICATE}
        hint="In PEM, if no public authority issued your server's certificate."
      />
      {authorities.length > 0 && (
        <Choice name="drop_ca" label="Remove your own authority" hint={authorities.join('; ')} />
      )}
    </Group>
  );
}

import type { Endpoint } from '@hookline/client';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { useApi } from '../../api/ApiProvider.tsx';
import { exactField } from '../../api/exact.ts';
import { useExactAnswer } from '../../api/queries.ts';
import { Card } from '../../components/Card.tsx';
import { Code } from '../../components/Code.tsx';
import { ConfirmButton, DialogButton } from '../../components/Dialog.tsx';
import { Fact, Facts } from '../../components/Facts.tsx';
import { Tags } from '../../components/Tags.tsx';
import { Countdown, Time } from '../../components/Time.tsx';
import { formatCount } from '../../text/numbers.ts';
import { useSession } from '../session.ts';
import { Certificate } from './Certificate.tsx';
import { PayloadVersion } from './PayloadVersion.tsx';
import { DestinationFacts } from './DestinationFields.tsx';
import { formatTitle, signsTwice, useFormat } from './formats.ts';
import { RotateSecret } from './RotateSecret.tsx';
import { Subscriptions } from './Subscriptions.tsx';
import { VerifySnippet } from './VerifySnippet.tsx';

export function EndpointDetails({ endpoint }: { endpoint: Endpoint }): ReactNode {
  const { canWrite } = useSession();
  const format = useFormat(endpoint.format).data;
  const headers = Object.keys(endpoint.headers);
  const { rate_limit_per_second: rate, previous_secret_expires_at: overlapEnd, oauth2, tls } = endpoint;
  return (
    <Card title="Details">
      <Facts>
        <Fact name="ID">
          <code>{endpoint.id}</code>
        </Fact>
        <Fact name="External ID">{endpoint.external_id}</Fact>
        {endpoint.destination && <DestinationFacts destination={endpoint.destination} />}
        <Fact name="Listens for">
          <Subscriptions events={endpoint.events} />
        </Fact>
        <PayloadVersion endpoint={endpoint} />
        <Fact name="Filter">
          {endpoint.filter !== null && (
            <ExactSetting key={JSON.stringify(endpoint.filter)} endpoint={endpoint} name="filter" />
          )}
        </Fact>
        <Fact name="Signature">{formatTitle(endpoint.format)}</Fact>
        <Fact name="Public key">{endpoint.public_key && <code>{endpoint.public_key}</code>}</Fact>
        <Fact name="Old public key">{endpoint.previous_public_key && <code>{endpoint.previous_public_key}</code>}</Fact>
        <Fact name="Template">
          {endpoint.template !== null && (
            <ExactSetting key={JSON.stringify(endpoint.template)} endpoint={endpoint} name="template" />
          )}
        </Fact>
        <Fact name="Old secret">
          {overlapEnd && format && signsTwice(format) && (
            <>
              Stops signing <Countdown to={overlapEnd} />
            </>
          )}
        </Fact>
        <Fact name="Limits">
          {endpoint.max_concurrency} at once{rate && `, ${formatCount(rate)} a second`}
          {endpoint.ordered && ', in order'}
        </Fact>
        <Fact name="Headers">{headers.length > 0 && <Tags names={headers} />}</Fact>
        <Fact name={endpoint.destination ? 'Password' : 'Basic auth'}>{endpoint.has_basic_auth && 'Set'}</Fact>
        <Fact name="OAuth2">{oauth2 && `${oauth2.client_id} at ${oauth2.token_url}`}</Fact>
        <Fact name="Certificate">
          {tls?.expires_at && <Certificate subject={tls.subject} expiresAt={tls.expires_at} />}
        </Fact>
        <Fact name="Also trusts">
          {Boolean(tls?.authorities.length) &&
            tls?.authorities.map(({ subject, expires_at }, index) => (
              <Certificate key={index} subject={subject} expiresAt={expires_at} />
            ))}
        </Fact>
        <Fact name="Alerts go to">{endpoint.alert_email}</Fact>
        <Fact name="Created">
          <Time at={endpoint.created_at} />
        </Fact>
      </Facts>
      <div className="row card-actions">
        <DialogButton label="How to verify" title="Verify a delivery">
          {(close) => (
            <>
              {endpoint.public_key && <Code label="Public key" text={endpoint.public_key} />}
              <VerifySnippet endpoint={endpoint} />
              <button type="button" onClick={close}>
                Close
              </button>
            </>
          )}
        </DialogButton>
        {canWrite && (
          <>
            <DialogButton label="Rotate secret" title="Rotate the signing secret">
              {(close) => <RotateSecret endpoint={endpoint} close={close} />}
            </DialogButton>
            <DeleteEndpoint endpoint={endpoint} />
          </>
        )}
      </div>
    </Card>
  );
}

function DeleteEndpoint({ endpoint }: { endpoint: Endpoint }): ReactNode {
  const api = useApi();
  const navigate = useNavigate();
  const remove = async (): Promise<void> => {
    await api.request('DELETE /webhook-endpoints/{id}', { params: { id: endpoint.id } });
    await navigate('/', { replace: true });
  };
  return (
    <ConfirmButton label="Delete" title="Delete this endpoint?" submit="Delete endpoint" onSubmit={remove}>
      <p>
        Nothing more will be sent to <strong>{endpoint.url}</strong>. This cannot be undone. To stop for a while, pause
        it instead.
      </p>
    </ConfirmButton>
  );
}

/** Read again as text, in which no number is rounded. Its `key` has it read anew when the setting changes. */
function ExactSetting({ endpoint, name }: { endpoint: Endpoint; name: 'filter' | 'template' }): ReactNode {
  const { data } = useExactAnswer('GET /webhook-endpoints/{id}', { params: { id: endpoint.id } });
  return data && <code>{exactField(data, name)}</code>;
}

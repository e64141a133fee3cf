import type { DeliveryError, DeliveryOrigin } from '@hookline/contract';

const ERRORS: Record<DeliveryError['code'], { name: string; advice?: string }> = {
  http_status: { name: 'Error status', advice: 'Only a 2xx status counts as delivered.' },
  timeout: { name: 'Timed out', advice: 'Answer first, and do slow work afterwards.' },
  dns: { name: 'DNS error', advice: "Check the URL's spelling and its DNS records." },
  tls: {
    name: 'TLS error',
    advice: "Check the server's certificate, and the endpoint's client certificate if it needs one.",
  },
  connection: { name: 'No connection', advice: 'Check that the server is up and that no firewall is in the way.' },
  host_not_allowed: { name: 'Address refused', advice: 'The URL must lead to a public address.' },
  endpoint_disabled: { name: 'Endpoint disabled' },
  recovery_stopped: { name: 'Recovery stopped', advice: 'Recover again to send it.' },
  template: {
    name: 'Template error',
    advice: 'Nothing was sent. Have the template or format changed, then redeliver.',
  },
  oauth2: { name: 'No OAuth2 token', advice: "Check the endpoint's OAuth2 settings, and that the token server is up." },
  destination: { name: 'Refused' },
  erased: { name: 'Data erased', advice: 'It cannot be sent again.' },
  cancelled: { name: 'Cancelled' },
};

export const ORIGINS: Record<DeliveryOrigin, string> = {
  publish: 'Published',
  redeliver: 'Redelivery',
  recover: 'Recovery',
  reconcile: 'Reconciliation',
  test: 'Test',
};

/** In a word or two: the HTTP status, or why there was none. */
export function outcomeName(status: number | null, error: DeliveryError | null): string {
  if (error && error.code !== 'http_status') return ERRORS[error.code].name;
  return status === null ? '–' : `HTTP ${status}`;
}

/** What went wrong, and what to do about it. */
export function explainError(error: DeliveryError): string {
  const { advice } = ERRORS[error.code];
  return advice ? `${error.message} ${advice}` : error.message;
}

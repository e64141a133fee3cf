// Servers refuse a client certificate in many ways: by an alert during the handshake, by one after it in TLS 1.3, or
// by closing the connection. So the error's code alone does not tell, and what the server asked for counts too.

/** Of the connection that this request opened. One that it reused has neither been asked, nor ended a handshake. */
export interface Handshake {
  hasCertificate: boolean;
  /** The server asked for a client certificate. */
  wasAsked: boolean;
  hasEnded: boolean;
}

const CERTIFICATE_ALERT = /^ERR_SSL_.*ALERT.*(CERTIFICATE|UNKNOWN_CA)/;
/** An alert that comes while a write is waiting shows as `EPROTO`. */
const ENDED_BY_SERVER = /^(ECONNRESET|EPIPE|EPROTO|ERR_SSL_.*ALERT.*)$/;

/** Nothing if the client certificate has no part in the error. */
export function explainClientCertificate(host: string, code: string, handshake: Handshake): string | undefined {
  const { hasCertificate, wasAsked, hasEnded } = handshake;
  if (!ENDED_BY_SERVER.test(code)) return undefined;
  if (wasAsked || CERTIFICATE_ALERT.test(code)) {
    return hasCertificate
      ? `${host} ended the connection after it got the client certificate (${code}). Check that it trusts the certificate's authority, and that the certificate has its intermediates and has not expired.`
      : `${host} asked for a client certificate, and ended the connection (${code}). This endpoint has none; give it one.`;
  }
  return hasCertificate && hasEnded
    ? `${host} ended the connection (${code}), and had not asked for the client certificate. If it needs that, it must ask during the TLS handshake, and not after it.`
    : undefined;
}

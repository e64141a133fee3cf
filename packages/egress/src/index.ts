export type { Address, Message, Outcome } from './destinations/destination.ts';
export { outcomeOfAnswer } from './destinations/http.ts';
export { Destinations } from './destinations/registry.ts';
export {
  checkAwsCredentials,
  checkDestinationUrl,
  isAws,
  mergeSettings,
  resolveRegion,
} from './destinations/settings.ts';
export { AddressGuard, parseEndpointUrl, type EndpointUrl } from './guard.ts';
export { OAuth2Sender, type Grant } from './oauth2-sender.ts';
export type { Turn } from './origins.ts';
export { readAuthorities, readCertificates, readPrivateKey } from './pem.ts';
export { EgressProxy, ProxyUnavailableError, TunnelRefusedError } from './proxy.ts';
export { Sender, type Exchange, type Post, type SendResult } from './sender.ts';
export { createIdentityContext, type TlsIdentity } from './tls-identity.ts';

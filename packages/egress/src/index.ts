export { AddressGuard, parseEndpointUrl, type EndpointUrl } from './guard.ts';
export { OAuth2Sender, type Grant } from './oauth2-sender.ts';
export { readAuthorities, readCertificates, readPrivateKey } from './pem.ts';
export { EgressProxy, ProxyUnavailableError, TunnelRefusedError } from './proxy.ts';
export { Sender, type Exchange, type Post, type SendResult } from './sender.ts';
export { createIdentityContext, type TlsIdentity } from './tls-identity.ts';

export { createApiKey, lookUpApiKey, requireApiKey, revokeApiKey, updateApiKey } from './api-keys.ts';
export { closeSession, mayHaveSession, openSession, readSessions, type Session } from './console-sessions.ts';
export { adminKeysOf, possibleHashes } from './key-hashes.ts';
export { createOperatorKey, readOperators, revokeOperatorKey } from './operator-keys.ts';
export { ADMIN_KEY_ID, holderOfAdminKey, signedInUser, type Operator } from './operators.ts';
export { createPortalLink } from './portal-links.ts';

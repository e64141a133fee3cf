// An endpoint remembers the hashes of the secrets that it has had, so that an import puts no leaked one back.
import { createHmac } from 'node:crypto';
import { MissingKeyError, type EndpointRow, type Keyring, type Sql, type Transaction } from '@hookline/db';

/** Stands for the secrets that a release before 0.3.0 replaced, and kept no trace of. */
const UNKNOWN = 'unknown';

const hashOf = (endpointId: string, secret: string): string =>
  createHmac('sha256', endpointId).update(secret).digest('base64');

/** For the transaction that replaces the endpoint's secret. */
export async function retireSecret(tx: Transaction, keyring: Keyring, { id, secret }: EndpointRow): Promise<void> {
  // A new secret is the way out when the old one's encryption key is lost, so that must not stop it.
  let hash = UNKNOWN;
  try {
    hash = hashOf(id, keyring.decrypt(secret as string, id));
  } catch (error) {
    if (!(error instanceof MissingKeyError)) throw error;
  }
  await tx.models((m) => m.retiredSecret.createMany({ data: { endpointId: id, hash }, skipDuplicates: true }));
}

export async function wasRetired(sql: Sql, endpointId: string, secret: string): Promise<'yes' | 'perhaps' | undefined> {
  const isKept = (hash: string): Promise<number> =>
    sql.models((m) => m.retiredSecret.count({ where: { endpointId, hash } }));
  if (await isKept(hashOf(endpointId, secret))) return 'yes';
  return (await isKept(UNKNOWN)) ? 'perhaps' : undefined;
}

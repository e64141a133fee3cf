import { resolvePolicy, type Policy, type PresetName } from '@hookline/contract';
import { ChoreLocks, Keyring, openDatabase, type BasePolicies, type Database } from '@hookline/db';
import { AddressGuard } from '@hookline/egress';
import { DeliveryQueue, redisSetupOf } from '@hookline/queue';
import { requireSetting, throttledWarning, type Clock, type Logger, type Settings } from '@hookline/runtime';
import { Registry } from 'prom-client';
import type { Tracing } from './tracing/index.ts';

/** What every service is given. */
export interface Context {
  settings: Settings;
  clock: Clock;
  logger: Logger;
  metrics: Registry;
  tracing?: Tracing;
  db: Database;
  choreLocks: ChoreLocks;
  queue: DeliveryQueue;
  keyring: Keyring;
  guard: AddressGuard;
  policies: BasePolicies;
  /**
   * For queue work after a commit. If Redis misses it, nothing is lost: the janitor does it again. Within `asOneChange`
   * it is put off until that has committed, and is given a context from outside it.
   */
  tryQueue(work: (committed: Context) => Promise<unknown>): Promise<void>;
  close(): Promise<void>;
}

export const keyringOf = (settings: Settings): Keyring =>
  new Keyring(requireSetting(settings, 'HOOKLINE_ENCRYPTION_KEY'));

export function openContext(settings: Settings, clock: Clock, logger: Logger): Context {
  const databaseUrl = requireSetting(settings, 'DATABASE_URL');
  const redisSetup = redisSetupOf(settings);
  const keyring = keyringOf(settings);
  const db = openDatabase(databaseUrl, settings.HOOKLINE_DATABASE_POOL_SIZE);
  const queue = new DeliveryQueue(redisSetup, logger);
  const base = (preset: PresetName): Policy => resolvePolicy(preset, settings.HOOKLINE_POLICY, {});
  const warn = throttledWarning(logger, 'Redis missed a change; the janitor will make up for it');
  return {
    settings,
    clock,
    logger,
    metrics: new Registry(),
    db,
    choreLocks: new ChoreLocks(db),
    queue,
    keyring,
    guard: new AddressGuard(settings.HOOKLINE_ALLOWED_CIDRS ?? []),
    policies: { combined: base('combined'), split: base('split'), standard: base('standard') },
    tryQueue(work): Promise<void> {
      return work(this).then(() => {}, warn);
    },
    async close(): Promise<void> {
      await Promise.all([queue.close(), db.close()]);
    },
  };
}

/** For a command that needs Postgres alone. */
export async function withDatabase<Result>(
  settings: Settings,
  work: (db: Database) => Promise<Result>,
): Promise<Result> {
  const db = openDatabase(requireSetting(settings, 'DATABASE_URL'), settings.HOOKLINE_DATABASE_POOL_SIZE);
  return work(db).finally(() => db.close());
}

import { randomUUID } from 'node:crypto';
import { JANITOR_IS_ALIVE, statement } from '@hookline/db';
import type { Service } from '@hookline/runtime';
import type { Context } from '../context.ts';

const EVERY_MS = 3000;

const saveSignOfLife = statement<{ id: string }>(
  `WITH dead AS (
     DELETE FROM janitors WHERE id IN (SELECT id FROM janitors WHERE id <> $id AND NOT ${JANITOR_IS_ALIVE} FOR UPDATE SKIP LOCKED)
   )
   INSERT INTO janitors (id, seen_at) VALUES ($id, now()) ON CONFLICT (id) DO UPDATE SET seen_at = now()`,
);

const deleteJanitor = statement<{ id: string }>('DELETE FROM janitors WHERE id = $id');

/** Lets the overview count this janitor. Its chores report a Postgres that does not answer, so this need not. */
export function showSignsOfLife({ db }: Context): Service {
  const id = randomUUID();
  let saving: Promise<unknown> | undefined;
  function save(): void {
    saving ??= saveSignOfLife(db, { id })
      .catch(() => {})
      .finally(() => (saving = undefined));
  }
  const timer = setInterval(save, EVERY_MS);
  save();
  return {
    async close(): Promise<void> {
      clearInterval(timer);
      await saving;
      await deleteJanitor(db, { id }).catch(() => {});
    },
  };
}

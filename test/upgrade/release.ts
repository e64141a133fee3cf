import { readdirSync } from 'node:fs';
import { buildRelease, RELEASES } from '../../bench/release.ts';
import { openSession } from '../../packages/db/test/migrations.ts';
import { runHookline, startHookline } from '../support/process.ts';
import { createDatabase, prepareSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

export const BUILDS = RELEASES.map((release) => ({ version: release.version, program: buildRelease(release) }));

/** An installation that a release has made. `old` starts that release's processes, and `next` today's. */
export async function installRelease(program) {
  const DATABASE_URL = await createDatabase('template0');
  const old = await prepareSystem({ DATABASE_URL }, program);
  const next = await prepareSystem(old.env);
  const { env, sql } = old;
  expect(await runHookline(['migrate'], { env, program })).toMatchObject({ code: 0 });
  // It makes a migration wait for a row of its name that another transaction has inserted.
  await sql('CREATE UNIQUE INDEX ON _prisma_migrations (migration_name)');

  async function missing() {
    const applied = (await sql('SELECT migration_name AS name FROM _prisma_migrations')).map(({ name }) => name);
    return readdirSync('prisma/migrations').filter((name) => /^\d/.test(name) && !applied.includes(name));
  }

  /** Starts a command, and waits until it has done all of that migration but commit it. */
  async function runUpTo(name, command = 'migrate') {
    const holder = await openSession(DATABASE_URL, 'BEGIN');
    await holder.query(`INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('', '', $1)`, [name]);
    const running = startHookline([command], { env });
    await until(async () => {
      if (!running.isRunning()) throw new Error(running.output());
      return (await sql('SELECT FROM pg_stat_activity WHERE $1 = ANY (pg_blocking_pids(pid))', [holder.processID]))
        .length;
    });
    return { ...running, letGo: () => holder.query('ROLLBACK') };
  }

  return { old, next, missing, runUpTo, migrate: (...args) => runHookline(['migrate', ...args], { env }) };
}

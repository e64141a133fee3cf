import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { createOutbox, publishedData } from '../support/outbox.ts';
import { startPgBouncer } from '../support/pgbouncer.ts';
import { startPostgres } from '../support/servers.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

const system = await startSystem({ PORT: String(await freePort()) }, ['api']);
const postgres = await startPostgres();

async function restartApi(during) {
  await system.processes.api.stop('SIGKILL');
  await during();
  system.processes.api = await system.run('api');
}

/** `during` lets that many more rows be written, and `start` starts another relay. */
const FAULTS = {
  async 'relay killed three times'({ relays, start, during }) {
    for (let count = 0; count < 3; count++) {
      await relays.pop().stop('SIGKILL');
      await start();
      await during(100);
    }
  },
  async 'three relays, one of them frozen'({ relays, start, during, outbox }) {
    await Promise.all([start(), start()]);
    await during(300);
    relays[0].signal('SIGSTOP');
    await during(100);
    const [{ last }] = await outbox.sql('SELECT last_value AS last FROM hookline_outbox_id_seq');
    await until(async () => (await outbox.sql('SELECT FROM hookline_outbox WHERE id <= $1', [last])).length === 0);
    relays[0].signal('SIGCONT');
  },
  'API killed': ({ during }) => restartApi(() => during(300)),
  'relay started while the API is down': ({ relays, start }) =>
    restartApi(() => relays.pop().stop('SIGKILL').then(start)),
  async "the application's Postgres restarted"({ relays }) {
    await postgres.stop('SIGQUIT');
    await relays[0].printed(/cannot read the outbox/);
    await postgres.start();
  },
};

async function runFault(inject, route = (url) => url) {
  const outbox = await createOutbox(postgres.url);
  await outbox.sql('CREATE TABLE payments (workspace_id text, n serial)');
  const settings = { HOOKLINE_URL: system.url, HOOKLINE_OUTBOX_URL: await route(outbox.url) };
  const workspaces = await Promise.all([1, 2, 3].map(() => system.workspace()));
  const relays = [];
  const start = async () => relays.push(await system.run('relay', settings));
  const stopped = new AbortController();
  let written = 0;
  const during = (rows) => ((goal) => until(() => written >= goal))(written + rows);
  const writers = workspaces.map(async ({ id }) => {
    while (!stopped.signal.aborted) {
      const payment = `WITH paid AS (INSERT INTO payments VALUES ($1) RETURNING *)
        INSERT INTO hookline_outbox (workspace_id, type, data) SELECT workspace_id, 't', n FROM paid, pg_sleep(0.005)`;
      // Whether one that failed was committed is read from `payments` in the end.
      written += await outbox.sql(payment, [id]).then(
        () => 1,
        () => 0,
      );
    }
  });
  try {
    await start();
    await during(100);
    await inject({ relays, start, during, outbox });
    await during(100);
  } finally {
    stopped.abort();
    await Promise.all(writers);
  }
  await outbox.drained();
  expect(await Promise.all(relays.map((relay) => relay.stop()))).toEqual(relays.map(() => 0));
  for (const { id } of workspaces) {
    const committed = await outbox.sql('SELECT n FROM payments WHERE workspace_id = $1 ORDER BY n', [id]);
    expect(await publishedData(system, id)).toEqual(committed.map(({ n }) => String(n)));
  }
}

test.each(Object.keys(FAULTS))('%s: each committed row is published once, in order', (name) => runFault(FAULTS[name]));

test('the same holds for several relays behind PgBouncer in transaction mode', () =>
  runFault(FAULTS['three relays, one of them frozen'], (url) => startPgBouncer(url, 'transaction')));

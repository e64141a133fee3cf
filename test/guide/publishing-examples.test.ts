import { execFileSync } from 'node:child_process';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ok } from '../support/caller.ts';
import { startProcess } from '../support/process.ts';
import { listenOnLoopback } from '../support/receiver.ts';
import { temporaryFolder } from '../support/servers.ts';
import { startSystem } from '../support/system.ts';

const system = await startSystem({}, ['api']);
const compiled = join(temporaryFolder(), 'publish');
beforeAll(() => void execFileSync('go', ['build', '-o', compiled, 'examples/publishing/publish.go']));

/** Stands between the example and Hookline. Each of `faults` answers one request, and may `pass` it on first. */
async function startGateway(faults) {
  const times = [];
  const server = createServer(async (request, response) => {
    const [body, fault] = [await buffer(request), faults[times.length]];
    times.push(performance.now());
    const pass = () =>
      system.as(undefined, { authorization: request.headers.authorization }).post(`~${request.url}`, body);
    if (fault) return fault(response, pass);
    const { status, text } = await pass();
    response.writeHead(status).end(text);
  });
  return { url: `http://127.0.0.1:${await listenOnLoopback(server)}`, times };
}

describe.each([
  ['Python', 'python3', [resolve('examples/publishing/publish.py')]],
  ['Go', compiled, []],
])('the example in %s', (_language, command, args) => {
  const run = ({ url }, key) => startProcess(command, args, { env: { HOOKLINE_URL: url, HOOKLINE_KEY: key } });

  test('stores its event once through a lost answer, a 429 and a 502, and waits for Retry-After', async () => {
    const workspace = await system.workspace();
    const gateway = await startGateway([
      (response, pass) => pass().then(() => response.destroy()),
      (response) => response.writeHead(429, { 'retry-after': '1' }).end(),
      (response) => response.writeHead(502).end('Bad Gateway'),
    ]);
    const running = run(gateway, workspace.key);
    expect(await running.exited).toBe(0);
    expect((await ok(workspace.get('/events'))).data).toMatchObject([
      { id: running.stdout().trim(), type: 'invoice.paid', data: { amount: '49.00' } },
    ]);
    expect(gateway.times).toHaveLength(4);
    expect(running.stderr().match(/again in \S+/g)).toEqual(['again in 0.25', 'again in 1', 'again in 1']);
    // A slow machine can only lengthen it.
    expect(gateway.times[2] - gateway.times[1]).toBeGreaterThanOrEqual(1000);
  });

  test.each([
    [401, undefined],
    [302, (response) => response.writeHead(302, { location: '/elsewhere' }).end()],
  ])('gives up at once on a %i', async (status, fault) => {
    const gateway = await startGateway([fault]);
    const running = run(gateway, 'a-wrong-key');
    expect(await running.exited).toBe(1);
    expect(running.stderr()).toContain(`Hookline answered ${status}`);
    expect(gateway.times).toHaveLength(1);
  });
});

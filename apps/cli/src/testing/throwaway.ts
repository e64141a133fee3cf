import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

/**
 * Runs Hookline until standard input closes, and then deletes its data. That pipe closes however the caller ends, even
 * by `kill -9`. The log goes to a file, so Hookline never waits for a reader, and its end is printed if Hookline fails.
 */
const SUPERVISOR = `
exec 3<&0
"$@" >log 2>&1 3<&- &
hookline=$!
(read _ <&3; kill $hookline) >/dev/null 2>&1 &
lifeline=$!
trap '' PIPE
wait $hookline || tail -n 40 log >&2
kill $lifeline 2>/dev/null
wait
cd /
rm -rf "$HOOKLINE_DATA_DIR" 2>/dev/null || { sleep 2; rm -rf "$HOOKLINE_DATA_DIR"; }
`;

/** What finding or installing Postgres and Redis needs. The caller's own `DATABASE_URL`, above all, must stay out. */
const INHERITED = /^(PATH|HOME|XDG_CACHE_HOME|SSL_CERT_\w+|CONDA\w*|MAMBA\w*|(https?|no)_proxy)$/i;

export interface Throwaway {
  url: string;
  stop(): Promise<void>;
}

/** `hookline start` writes this file once it is ready. */
async function urlIn(folder: string): Promise<string | undefined> {
  try {
    return (JSON.parse(await readFile(join(folder, 'instance.json'), 'utf8')) as { url: string }).url;
  } catch {
    return undefined;
  }
}

/** Runs `hookline start` in a new folder. It does not keep this process alive. */
export async function startThrowaway(settings: Record<string, string>): Promise<Throwaway> {
  const folder = mkdtempSync(join(tmpdir(), 'hookline-testing-'));
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name)));
  // Relative to `dist/`, where the bundle runs from.
  const program = fileURLToPath(new URL('hookline.js', import.meta.url));
  const child = spawn('/bin/sh', ['-c', SUPERVISOR, 'sh', process.execPath, program, 'start'], {
    cwd: folder,
    env: { ...inherited, HOST: '127.0.0.1', PORT: '0', ...settings, HOOKLINE_DATA_DIR: folder },
    stdio: ['pipe', 'ignore', 'pipe'],
    // In a process group of its own, so that it outlasts a Ctrl-C and cleans up.
    detached: true,
  });
  await once(child, 'spawn');
  const ended = Promise.all([text(child.stderr), once(child, 'exit')]);

  let url: string | undefined;
  while (!(url = await urlIn(folder))) {
    if ((child.exitCode ?? child.signalCode) !== null)
      throw new Error(`Hookline did not start. ${(await ended)[0].trim()}`);
    await sleep(25);
  }
  const handles = [child, child.stdin as Socket, child.stderr as Socket];
  for (const handle of handles) handle.unref();
  return {
    url,
    async stop(): Promise<void> {
      for (const handle of handles) handle.ref();
      child.stdin.destroy();
      await ended;
    },
  };
}

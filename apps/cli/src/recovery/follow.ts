import { setTimeout as sleep } from 'node:timers/promises';
import type { Hookline, Recovery } from '@hookline/client';
import { stopSignal } from '../stop-signal.ts';
import { countOf, note } from '../terminal/print.ts';
import { clearProgress, showProgress } from '../terminal/progress.ts';
import type { Owned } from './targets.ts';

const POLL_MS = 500;
const REPORT_MS = 10_000;
const INTERRUPTED = 130;

type Followed = Owned<Recovery>;

const isRunning = ({ status }: Recovery): boolean => status === 'running';

/** Gives a function that shows how far they are: as a bar on a terminal, and elsewhere in a line now and then. */
function reporter(all: Followed[]): () => void {
  const total = (field: 'progress' | 'queued' | 'retried'): number => all.reduce((sum, each) => sum + each[field], 0);
  let last = { at: performance.now(), text: '' };
  return () => {
    const text = `${countOf(total('queued') + total('retried'), 'event')} so far`;
    if (performance.now() - last.at >= REPORT_MS) {
      clearProgress();
      if (text === last.text) note(`Still ${text}. It waits for a slow receiver, a pause or a freeze.`);
      else if (!process.stderr.isTTY) note(`${text}.`);
      last = { at: performance.now(), text };
    }
    showProgress(text, total('progress') / all.length);
  };
}

/** Keeps them up to date until none runs. A Ctrl-C ends only the waiting. */
export async function followRecoveries(client: Hookline, all: Followed[]): Promise<void> {
  if (!all.some(isRunning)) return;
  const signal = stopSignal();
  const report = reporter(all);
  note('Recovering, which lasts until near the last send. Ctrl-C leaves it running.');
  try {
    while (all.some(isRunning)) {
      report();
      await sleep(POLL_MS, undefined, { signal });
      for (const each of all.filter(isRunning)) {
        const call = { workspaceId: each.workspace_id, params: { id: each.endpoint_id, recoveryId: each.id }, signal };
        Object.assign(each, await client.request('GET /webhook-endpoints/{id}/recoveries/{recoveryId}', call));
      }
    }
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode ??= INTERRUPTED;
  } finally {
    clearProgress();
    for (const { id, endpoint_id, workspace_id } of all.filter(isRunning))
      note(`${id} is still running. To stop it: hookline recover ${endpoint_id} --workspace ${workspace_id} --stop`);
  }
}

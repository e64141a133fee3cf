// What the thread of `hookline worker` runs. run-worker.ts says why there is one.
import { parentPort } from 'node:worker_threads';
import { loadEnvFile, parseSettings } from '@hookline/runtime';
import { describeFailure } from './failure.ts';
import { runOneService } from './run-services.ts';

const stop = new AbortController();
parentPort?.once('message', () => stop.abort());
try {
  loadEnvFile();
  await runOneService(parseSettings(process.env), 'worker', stop.signal);
} catch (error) {
  parentPort?.postMessage(describeFailure(error));
  process.exit(1);
}

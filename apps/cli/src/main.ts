#!/usr/bin/env node
import { runWorker } from './run-worker.ts';

// A worker's thread loads what it needs. A second copy in the main thread, which only waits, would never be used or freed.
await (process.argv.slice(2).join(' ') === 'worker' ? runWorker() : import('./program.ts'));

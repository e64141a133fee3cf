// Enforces the lines between workspaces that docs/internals/architecture.md draws, in the folder that it is started in.
import { circleFaults } from './imports/circles.js';
import { layerFaults } from './imports/layers.js';
import { readSources } from './imports/source-files.js';
import { writeFaults } from './imports/writes.js';

const sources = readSources();
const faults = new Set([...layerFaults(sources), ...circleFaults(sources), ...writeFaults(sources)]);
console.log([...faults].join('\n') || 'The import rules hold.');
process.exitCode = faults.size > 0 ? 1 : 0;

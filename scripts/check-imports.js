// Enforces the lines between workspaces that docs/internals/architecture.md draws, in the folder that it is started in.
import { importFaults } from './imports/faults.js';

const faults = importFaults('.');
console.log(faults.join('\n') || 'The import rules hold.');
process.exitCode = faults.length > 0 ? 1 : 0;

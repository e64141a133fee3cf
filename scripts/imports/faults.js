import { circleFaults } from './circles.js';
import { layerFaults } from './layers.js';
import { readSources } from './source-files.js';
import { writeFaults } from './writes.js';

/** A line for each rule that the workspaces under `root` break. */
export function importFaults(root) {
  const sources = readSources(root);
  return [...new Set([...layerFaults(sources), ...circleFaults(sources), ...writeFaults(sources)])];
}

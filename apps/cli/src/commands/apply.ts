import { buffer } from 'node:stream/consumers';
import { RawJson, toJson } from '@hookline/contract';
import type { Command } from 'commander';
import type { Change } from '../apply/plan.ts';
import type { Fault } from '../apply/yaml-json.ts';
import { connect } from '../connection.ts';
import { CommandError } from '../failure.ts';
import { openSource } from '../input/source.ts';
import { countOf, note, print } from '../terminal/print.ts';
import { defineApiCommand, type ApiOptions } from './define.ts';

interface Options extends ApiOptions {
  dryRun?: boolean;
  prune?: boolean;
}

const DONE = { add: 'added', change: 'changed', remove: 'removed' };
const SHOWN_CHARACTERS = 200;

const shortened = (json: string): string =>
  json.length > SHOWN_CHARACTERS ? `${json.slice(0, SHOWN_CHARACTERS)}...` : json;

function refuse(path: string, faults: Fault[]): never {
  for (const { line, problem } of faults.toSorted((a, b) => a.line - b.line)) note(`${path}, line ${line}: ${problem}`);
  throw new CommandError('Nothing was changed.');
}

function show(
  { section, name, action, differences, latestEvents }: Change,
  noun: string,
  { json, dryRun }: Options,
): void {
  if (json) {
    const exact = differences.map(({ field, from, to }) => ({
      field,
      from: from && new RawJson(from),
      to: to && new RawJson(to),
    }));
    return print(toJson({ section, name, action, differences: exact, latest_events: latestEvents }));
  }
  print(`${dryRun ? `would ${action}` : DONE[action]} ${noun} ${name}`);
  for (const { field, from, to } of differences) {
    if (from !== undefined) print(`  - ${field}: ${shortened(from)}`);
    if (to !== undefined) print(`  + ${field}: ${shortened(to)}`);
  }
}

function warn({ name, latestEvents }: Change): void {
  if (!latestEvents?.refused) return;
  const { checked, refused, examples } = latestEvents;
  note(`Warning: the new schema of ${name} would have refused ${refused} of its latest ${countOf(checked, 'event')}.`);
  for (const { event_id, workspace_id, message } of examples) note(`  ${event_id} in ${workspace_id}: ${message}`);
}

async function apply(path: string, options: Options): Promise<void> {
  // Loaded here, so that no other command waits for the YAML library.
  const { readDefinitions } = await import('../apply/definitions-file.ts');
  const { planChanges } = await import('../apply/plan.ts');
  const { RULES } = await import('../apply/sections.ts');
  const fileName = path === '-' ? 'standard input' : path;
  const file = readDefinitions(await buffer((await openSource(path)).stream));
  if (Array.isArray(file)) refuse(fileName, file);
  const { client, isAdmin } = await connect(options, { inWorkspace: false });
  if (!isAdmin) throw new CommandError('This needs the admin key, or an operator key with the role admin.');
  const { changes, faults, unchanged, kept } = await planChanges(client, file, Boolean(options.prune));
  if (faults.length > 0) refuse(fileName, faults);

  for (const change of changes) {
    const { name, definition, section } = change;
    const rules = RULES[section];
    try {
      if (!options.dryRun) await (definition ? rules.put(client, name, definition) : rules.remove(client, name));
    } catch (error) {
      note(`Stopped at the ${rules.noun} ${name}. The changes above are made, and it is safe to run again.`);
      throw error;
    }
    show(change, rules.noun, options);
    warn(change);
  }
  const counts = Object.entries(DONE).map(
    ([action, done]) =>
      `${changes.filter((change) => change.action === action).length} ${options.dryRun ? `to ${action}` : done}`,
  );
  note(
    `${counts.join(', ')}, ${unchanged} unchanged.${options.dryRun ? ' Nothing was changed: this was a dry run.' : ''}`,
  );
  if (kept > 0) note(`Kept ${countOf(kept, 'definition')} that the file lacks. --prune removes what it lacks.`);
}

export function addApplyCommand(program: Command): void {
  defineApiCommand(program, 'apply', 'make the catalogue and the formats match a YAML or JSON file', [
    'hookline apply --dry-run webhooks.yaml',
    'hookline apply --prune webhooks.yaml',
  ])
    .argument('<file>', 'with the keys event_types and formats, each a map by name; - for standard input')
    .option('--dry-run', 'print the differences, and change nothing')
    .option('--prune', 'also remove the types and formats that the file lacks')
    .action(apply);
}

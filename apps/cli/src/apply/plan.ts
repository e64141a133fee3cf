import { HooklineError, type Hookline, type TypeCheck } from '@hookline/client';
import { isRefusal } from '../failure.ts';
import { SECTIONS, type DefinitionsFile, type Section } from './definitions-file.ts';
import { differences, type Difference } from './differences.ts';
import { RULES } from './sections.ts';
import type { Fault } from './yaml-json.ts';

export interface Change {
  section: Section;
  name: string;
  action: 'add' | 'change' | 'remove';
  /** Missing for a removal. */
  definition?: string;
  differences: Difference[];
  latestEvents?: TypeCheck;
}

export interface Plan {
  changes: Change[];
  faults: Fault[];
  unchanged: number;
  /** How many definitions the file lacks, and that stay. */
  kept: number;
}

/** Rethrows what is no fault of the file. */
function refusalOf(error: unknown): Error & { field?: string } {
  if (isRefusal(error) || (error instanceof HooklineError && error.code === 'VALIDATION_FAILED')) return error;
  throw error;
}

/** Has the server check every change that the file asks for, and makes none. */
export async function planChanges(client: Hookline, file: DefinitionsFile, prune: boolean): Promise<Plan> {
  const plan: Plan = { changes: [], faults: [], unchanged: 0, kept: 0 };
  for (const section of SECTIONS) {
    const rules = RULES[section];
    const stored = await rules.readStored(client);
    for (const [name, written] of file.definitions[section]) {
      try {
        const old = stored.get(name);
        const checked = await rules.check(client, name, written, old);
        const found = old === undefined ? [] : differences(old, checked.definition);
        if (old !== undefined && found.length === 0) plan.unchanged++;
        else
          plan.changes.push({
            section,
            name,
            action: old === undefined ? 'add' : 'change',
            differences: found,
            ...checked,
          });
      } catch (error) {
        const { message, field } = refusalOf(error);
        plan.faults.push({
          line: file.lineOf([section, name], field),
          problem: `${rules.noun} ${name.slice(0, 128)}: ${message}`,
        });
      }
    }
    const lacking = [...stored.keys()].filter((name) => !file.definitions[section].has(name));
    if (!prune) plan.kept += lacking.length;
    for (const name of prune ? lacking : []) {
      plan.changes.push({ section, name, action: 'remove', differences: [] });
      await rules.checkRemoval?.(client, name).catch((error: unknown) => {
        const problem = `--prune cannot remove the ${rules.noun} ${name}. ${refusalOf(error).message} Or add it to the file.`;
        plan.faults.push({ line: file.lineOf([section]), problem });
      });
    }
  }
  return plan;
}

import type { Hookline, OperatorKey } from '@hookline/client';
import { roleSchema } from '@hookline/contract';
import { Option, type Command } from 'commander';
import { connect } from '../connection.ts';
import { CommandError, onCode } from '../failure.ts';
import { duration } from '../input/option-values.ts';
import { note, print, printJson } from '../terminal/print.ts';
import { printTable } from '../terminal/table.ts';
import { defineApiCommand, type ApiOptions } from './define.ts';

interface CreateOptions extends ApiOptions {
  role: OperatorKey['role'];
  workspaces?: string[];
  payloads: boolean;
  expiresIn?: number;
}

const addNames = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text.split(/[\s,]+/).filter(Boolean),
];

async function create(name: string, options: CreateOptions): Promise<void> {
  const { client } = await connect(options, { inWorkspace: false });
  const { role, workspaces, payloads, expiresIn } = options;
  // One letter from `--workspaces`, and the key would work everywhere.
  if (options.workspace !== undefined) throw new CommandError('To limit the key, write --workspaces.');
  const expires_at = expiresIn === undefined ? undefined : new Date(Date.now() + expiresIn * 1000).toISOString();
  const created = await client.request('POST /operator-keys', {
    body: { name, role, workspaces, payloads, expires_at },
    idempotencyKey: crypto.randomUUID(),
  });
  if (options.json) return printJson(created);
  print(created.key);
  note(`This key is shown only once. Its id is ${created.id}.`);
  if (created.expires_at !== (expires_at ?? null)) note(`It expires with your own key, at ${created.expires_at}.`);
}

async function readKeys(client: Hookline, createdBy?: string): Promise<OperatorKey[]> {
  const keys: OperatorKey[] = [];
  for await (const key of client.list('GET /operator-keys', { query: { created_by: createdBy } })) keys.push(key);
  return keys;
}

function printKeys(keys: OperatorKey[]): void {
  printTable(
    ['ID', 'ROLE', 'WORKSPACES', 'PAYLOADS', 'LAST USED', 'EXPIRES', 'CREATED BY', 'NAME'],
    keys.map((key) => [
      key.id,
      key.role,
      key.workspaces?.join() ?? 'all',
      key.payloads ? 'yes' : 'no',
      key.last_used_at ?? 'never',
      key.expires_at ?? 'never',
      key.created_by ?? 'unknown',
      key.name,
    ]),
  );
}

async function list(options: ApiOptions): Promise<void> {
  const keys = await readKeys((await connect(options, { inWorkspace: false })).client);
  if (options.json) return keys.forEach(printJson);
  if (keys.length === 0) return note('There are no operator keys.');
  printKeys(keys);
}

async function revoke(id: string, options: ApiOptions): Promise<void> {
  const { client } = await connect(options, { inWorkspace: false });
  const madeBefore = await readKeys(client, id);
  await client.request('DELETE /operator-keys/{id}', { params: { id } });
  // It may have made another meanwhile. But a key that has revoked itself can read no more.
  const made = await readKeys(client, id).catch(onCode('UNAUTHORIZED', madeBefore));
  if (options.json) return printJson({ id, revoked: true, ...(made.length > 0 && { made }) });
  note(`${id} is revoked, with its console sessions and portal links.`);
  if (made.length === 0) return;
  note('These keys that it made go on working. If it has leaked, revoke them too.');
  printKeys(made);
}

export function addOperatorKeysCommand(program: Command): void {
  const keys = program.command('operator-keys').description('create, list and revoke the keys of your team');
  defineApiCommand(keys, 'create', 'print a new key that works in all workspaces, or in some', [
    'hookline operator-keys create shop --role backend',
    'hookline operator-keys create staging --role backend --workspaces "test_*"',
    'hookline operator-keys create "Support desk" --role support --no-payloads --expires-in 90d',
  ])
    .argument('<name>', 'who or what holds it, for the audit log')
    .addOption(new Option('--role <role>', 'what it may do').choices(roleSchema.options).makeOptionMandatory())
    .option('--workspaces <list>', 'only these ids or prefixes, with commas between: acme,test_*', addNames)
    .option('--no-payloads', 'hide payloads, responses and their headers; for the roles read and support')
    .option('--expires-in <duration>', 'how long it works: 8h, 90d; until it is revoked unless given', duration)
    .action(create);
  defineApiCommand(keys, 'list', 'list the keys, and when each was last used', ['hookline operator-keys list']).action(
    list,
  );
  defineApiCommand(keys, 'revoke', 'end a key, with its console sessions and portal links', [
    'hookline operator-keys revoke "$KEY_ID"',
  ])
    .argument('<id>', "the key's id")
    .action(revoke);
}

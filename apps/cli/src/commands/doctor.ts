import { parseSettings } from '@hookline/runtime';
import type { Command } from 'commander';
import { withLocalSettings } from '../local/instance.ts';
import { exitOncePrinted, printJson } from '../terminal/print.ts';
import { printTable } from '../terminal/table.ts';
import { defineCommand, type OutputOptions } from './define.ts';

async function doctor(options: OutputOptions): Promise<void> {
  const settings = withLocalSettings(parseSettings(process.env));
  const findings = await (await import('../doctor/checks.ts')).runChecks(settings);
  const rows = findings.map(({ check, status, detail }) => [check, status, detail]);
  if (options.json) findings.forEach(printJson);
  else printTable(['CHECK', 'STATUS', 'DETAIL'], rows);
  // A connection to a server that hangs may still be open.
  exitOncePrinted(findings.some(({ status }) => status === 'fail') ? 1 : 0);
}

export function addDoctorCommand(program: Command): void {
  defineCommand(program, 'doctor', 'check Postgres, migrations, keys, Redis, workers, SMTP, proxies and sign-on', [
    "hookline doctor      # with the services' settings, or beside a local start",
    `hookline doctor --json | jq 'select(.status != "ok")'`,
  ]).action(doctor);
}

// `npm run check:lua`: runs luacheck on each script, put together as Redis gets it.
import { spawnSync } from 'node:child_process';
import { JOB_FUNCTIONS } from '../packages/queue/src/bullmq-internals.ts';
import { GATE_SCRIPT } from '../packages/queue/src/gate-script/index.ts';
import { EXCHANGE_SCRIPT } from '../packages/queue/src/grouping-backend.ts';

const OPTIONS = '--std lua51 --read-globals redis cjson KEYS ARGV --no-max-line-length --formatter plain'.split(' ');

for (const [name, script] of Object.entries({ gate: GATE_SCRIPT, exchange: EXCHANGE_SCRIPT })) {
  const input = JOB_FUNCTIONS + script;
  const { error, status, stdout, stderr } = spawnSync('luacheck', ['-', ...OPTIONS], { input, encoding: 'utf8' });
  if (error) throw new Error("This needs luacheck, which is in Debian's package lua-check.", { cause: error });
  // The line's number is in no file, so its text is shown.
  const lines = input.split('\n');
  const explain = (_all: string, line: string, fault: string): string =>
    `${name}: ${fault}\n  ${lines[Number(line) - 1]}`;
  process.stderr.write(stdout.replaceAll(/^stdin:(\d+):\d+: (.*)$/gm, explain) + stderr);
  if (status !== 0) process.exitCode = 1;
}

// What a process has used, from Linux's /proc.
import { readFileSync } from 'node:fs';

const MICROSECONDS_PER_TICK = 10_000;
const read = (pid, file) => readFileSync(`/proc/${pid}/${file}`, 'utf8');

function ticks(pid) {
  const fields = read(pid, 'stat')
    .replace(/^.*\) /s, '')
    .split(' ');
  return fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
}

/** With its children, as Postgres has one for each connection. */
function cpuMicroseconds(pid) {
  try {
    const children = read(pid, `task/${pid}/children`).match(/\d+/g) ?? [];
    return [pid, ...children].reduce((sum, each) => sum + ticks(each), 0) * MICROSECONDS_PER_TICK;
  } catch (error) {
    // A child has just ended, and its time now counts under its parent.
    if (error.path?.startsWith(`/proc/${pid}/`)) throw error;
    return cpuMicroseconds(pid);
  }
}

/** Gives a function that tells what each of `pids`, by name, has used since. */
export function watchCpu(pids) {
  const before = Object.entries(pids).map(([name, pid]) => [name, pid, cpuMicroseconds(pid)]);
  return () => Object.fromEntries(before.map(([name, pid, used]) => [name, cpuMicroseconds(pid) - used]));
}

const statusMegabytes = (pid, field) => (parseInt(read(pid, 'status').split(`${field}:`)[1]) * 1024) / 1e6;
export const megabytes = (pid) => statusMegabytes(pid, 'VmRSS');
export const peakMegabytes = (pid) => statusMegabytes(pid, 'VmHWM');

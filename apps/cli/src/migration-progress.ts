import type { Progress } from '@hookline/db/migrator';

const format = (count: number): string => count.toLocaleString('en-US');

/** Turns the migrator's progress into lines: one for each migration, and one for each percent of a table that it moves. */
export function describeProgress(print: (line: string) => void): (progress: Progress) => void {
  let shownPercent: number | undefined;
  return (progress) => {
    if (progress.stage === 'applied') {
      shownPercent = undefined;
      return print(`Applied ${progress.name}`);
    }
    const { name, moved, total } = progress;
    const percent = Math.floor((100 * moved) / total);
    if (percent !== shownPercent) print(`Applying ${name}: ${percent}% (${format(moved)} of ${format(total)} rows)`);
    shownPercent = percent;
  };
}

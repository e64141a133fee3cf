import { describeProgress } from '../src/migration-progress.ts';

test('moving a large table prints one line for each percent, and not for each batch', () => {
  const lines = [];
  const show = describeProgress((line) => lines.push(line));
  for (let moved = 1000; moved <= 2_000_000; moved += 1000) show({ stage: 'moving', name: 'move', moved, total: 2e6 });
  show({ stage: 'applied', name: 'move' });
  expect(lines).toHaveLength(102);
  expect(lines.slice(-3)).toEqual([
    'Applying move: 99% (1,980,000 of 2,000,000 rows)',
    'Applying move: 100% (2,000,000 of 2,000,000 rows)',
    'Applied move',
  ]);
});

export const formatCount = (count: number): string => count.toLocaleString('en');

/** `capped` says that counting stopped there. */
export const formatCapped = (count: number, capped: boolean): string => formatCount(count) + (capped ? '+' : '');

export const formatCompact = (count: number): string => count.toLocaleString('en', { notation: 'compact' });

export function countOf(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** Rounded down, so that 100% means that nothing failed. */
export function formatSuccessRate({ delivered, failed }: { delivered: number; failed: number }): string {
  return delivered + failed === 0 ? '–' : `${Math.floor((1000 * delivered) / (delivered + failed)) / 10}%`;
}

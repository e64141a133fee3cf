import { OPERATOR_WORKSPACE } from './limits.ts';

/** Whether a type is one of `patterns`: a type, a prefix that ends in `*`, or `*` alone. */
export function matchesType(patterns: readonly string[], type: string): boolean {
  return patterns.some((pattern) => (pattern.endsWith('*') ? type.startsWith(pattern.slice(0, -1)) : pattern === type));
}

/** Ids and prefixes, which are written as those of types are. Null stands for every workspace. */
export type WorkspacePatterns = readonly string[] | null;

/** No prefix covers the operator's own workspace, whose events tell of all others. */
export function matchesWorkspace(patterns: WorkspacePatterns, id: string): boolean {
  return patterns === null || (id === OPERATOR_WORKSPACE ? patterns.includes(id) : matchesType(patterns, id));
}

/** The ids and prefixes that both lists cover. Of two that overlap, that is the narrower one. */
export function sharedPatterns(patterns: readonly string[], others: WorkspacePatterns): string[] {
  const covered = (these: readonly string[], by: readonly string[]): string[] =>
    these.filter((each) => matchesType(by, each));
  return others === null ? [...patterns] : [...new Set([...covered(patterns, others), ...covered(others, patterns)])];
}

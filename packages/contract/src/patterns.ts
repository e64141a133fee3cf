/** Whether a type is one of `patterns`: a type, a prefix that ends in `*`, or `*` alone. */
export function matchesType(patterns: readonly string[], type: string): boolean {
  return patterns.some((pattern) => (pattern.endsWith('*') ? type.startsWith(pattern.slice(0, -1)) : pattern === type));
}

/** Whether a workspace is in a list of ids and prefixes, which are written as those of types are. Null stands for all. */
export function matchesWorkspace(patterns: readonly string[] | null, id: string): boolean {
  return patterns === null || matchesType(patterns, id);
}

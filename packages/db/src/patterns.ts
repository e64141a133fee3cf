/** As `matchesType` does it. The arguments are SQL. */
export function typeMatches(patterns: string, type: string): string {
  return `(${type} = ANY(${patterns}) OR '*' = ANY(${patterns}) OR EXISTS (
    SELECT FROM unnest(${patterns}) pattern WHERE right(pattern, 1) = '*' AND starts_with(${type}, left(pattern, -1))
  ))`;
}

/** One array per key, as `unnest` takes them. */
export function columns<Row>(rows: readonly Row[], ...keys: (keyof Row)[]): unknown[][] {
  return keys.map((key) =>
    rows.map((row) => {
      const value = row[key];
      return value instanceof Date ? value.toISOString() : value;
    }),
  );
}

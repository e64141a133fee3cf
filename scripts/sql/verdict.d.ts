// Compares a statement's types with what Postgres has said of it. A fault is a sentence, as a literal type.
// Postgres does not say what can be null, so that is not compared.

/** `type` is the name of a type in Postgres, and `value` what fits it in TypeScript. */
interface SqlType {
  type: string;
  value: unknown;
}

interface SqlDescription {
  parameters: SqlType & { name: string; field: string | null };
  columns: Record<string, SqlType>;
}

type SqlMisfit<Value, Wanted extends SqlType, Label extends string> = [NonNullable<Value>] extends [Wanted['value']]
  ? never
  : `${Label} has a type that does not fit ${Wanted['type']}`;

type SqlFieldFault<Owner, Key, Wanted extends SqlType, Label extends string> = Key extends keyof Owner
  ? SqlMisfit<Owner[Key], Wanted, Label>
  : `${Label} is no field of the parameters`;

type SqlItemOf<Owner, Key> = Key extends keyof Owner
  ? Owner[Key] extends readonly (infer Item)[]
    ? Item
    : object
  : object;

type SqlParameterFaults<Given, Each extends SqlDescription['parameters']> = Each extends { field: string }
  ? SqlFieldFault<SqlItemOf<Given, Each['name']>, Each['field'], Each, `$${Each['name']}.${Each['field']}`>
  : SqlFieldFault<Given, Each['name'], Each, `$${Each['name']}`>;

/** A field may be wider than its column, or narrower, as a union of texts is. `never` is a column that cannot be read. */
type SqlColumnFault<Value, Column extends SqlType, Label extends string> = [Column['value']] extends [never]
  ? `${Label} is of the type ${Column['type']}, which cannot be read`
  : [Column['value']] extends [Value]
    ? never
    : SqlMisfit<Value, Column, Label>;

type SqlRowFaults<Row, Columns extends SqlDescription['columns'], Key = keyof Row> = Key extends keyof Row & string
  ? Key extends keyof Columns
    ? SqlColumnFault<Row[Key], Columns[Key], `the row's ${Key}`>
    : `the row's ${Key} is no column of the statement`
  : never;

type SqlFaults<Declared, Described extends SqlDescription> = Described extends unknown
  ? Declared extends (sql: never, parameters: infer Given) => Promise<(infer Row)[]>
    ? SqlParameterFaults<Given, Described['parameters']> | SqlRowFaults<Row, Described['columns']>
    : 'cannot be checked, since it is no statement'
  : never;

/** `void` if nothing is wrong. `Described` is a union where one declaration makes several statements. */
type SqlVerdict<Declared, Described extends SqlDescription> = [SqlFaults<Declared, Described>] extends [never]
  ? void
  : SqlFaults<Declared, Described>;

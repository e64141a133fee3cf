import type { Sql } from '@hookline/db';
import { BUILT_IN_FORMATS, type CompiledFormat } from '@hookline/signing/formats';
import { compileRow, listFormats } from './find-format.ts';

/** Every format, by name. */
export type Formats = ReadonlyMap<string, CompiledFormat>;

/** Compiles the formats once for each change. It needs no expiry, since a delivery is read with their revision. */
export class FormatCache {
  #kept: { revision: string | null; formats: Formats } = { revision: null, formats: BUILT_IN_FORMATS };

  async get(sql: Sql, revision: string | null): Promise<Formats> {
    if (revision === this.#kept.revision) return this.#kept.formats;
    const own = (await listFormats(sql, { after: '' })).map((row) => [row.name, compileRow(row)] as const);
    this.#kept = { revision, formats: new Map([...own, ...BUILT_IN_FORMATS]) };
    return this.#kept.formats;
  }
}

import { compileFilter, dateForVersion, readFilterValue, type Condition, type FilterValue } from '@hookline/contract';
import { entriesOf, type Payloads } from '@hookline/db';
import type { Sliced } from '@hookline/runtime';
import { PathFinder } from '@hookline/signing/json-paths';

/** Says whether one event's data, as a reader of that payload version gets it, passes the filter with this JSON text. */
export type FilterCheck = (filter: string, version: string) => Sliced<boolean>;

type ShapeCheck = (filter: string) => boolean;

/**
 * The filters of one workspace, which share the work on an event. Its data is scanned once for the paths of all of
 * them, and each value is read once. After that, a filter's cost depends on its own length alone.
 */
export class Filters {
  readonly #finder = new PathFinder();
  readonly #compiled = new Map<string, { path: number; holds: Condition['holds'] }[]>();

  add(filter: string): void {
    if (this.#compiled.has(filter)) return;
    const conditions = compileFilter(filter).map(({ path, holds }) => ({ path: this.#finder.add(path), holds }));
    this.#compiled.set(filter, conditions);
  }

  /** The check knows the filters that have been added so far. */
  read({ data, dataBefore }: Payloads): FilterCheck {
    const entries = dataBefore && entriesOf(dataBefore);
    const checks = new Map<Buffer, ShapeCheck>();
    const readShape = (shape: Buffer): Sliced<ShapeCheck> => this.#readShape(shape);
    return function* (filter, version) {
      const shape = entries?.get(dateForVersion(entries.keys(), version) ?? '') ?? data;
      const check = checks.get(shape) ?? (yield* readShape(shape));
      checks.set(shape, check);
      return check(filter);
    };
  }

  *#readShape(data: Buffer): Sliced<ShapeCheck> {
    const found = yield* this.#finder.findSliced(data.toString());
    const values = new Map<number, FilterValue | undefined>();
    function valueAt(path: number): FilterValue | undefined {
      if (!values.has(path)) {
        const text = found(path);
        values.set(path, text === undefined ? undefined : readFilterValue(text));
      }
      return values.get(path);
    }
    return (filter) => {
      const conditions = this.#compiled.get(filter);
      if (!conditions) throw new Error('A filter was checked before it was added.');
      return conditions.every(({ path, holds }) => holds(valueAt(path)));
    };
  }
}

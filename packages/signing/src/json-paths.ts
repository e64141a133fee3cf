// Finds many paths in one pass over JSON text, and gives each value as it was written. The paths form a tree. The pass
// goes into a value only if the tree goes on there, and steps over every other, so its time depends on the length of
// the text and not on the number of paths.
import { Members, opens, spaceEnd, valueEnd } from './json-scan.ts';
import { atOnce, type Sliced } from './sliced.ts';

/** Keys of objects and indexes of arrays, such as `['items', '0', 'sku']`. The empty path is the whole text. */
export type JsonPath = readonly string[];

/** Gives the JSON text at the path of that number, or nothing if there is no such value. */
export type FoundValues = (path: number) => string | undefined;

interface Branch {
  number: number;
  parent: Branch | undefined;
  children: Map<string, Branch> | undefined;
}

type Places = Map<Branch, { start: number; end: number }>;

/** A scan may be interrupted after so many characters. */
const STEP_LENGTH = 16 * 1024;

/** Notes the place of the value at `start`, and of each child that it has. Gives its end. */
function* visit(text: string, start: number, branch: Branch, places: Places): Sliced<number> {
  let end: number;
  if (branch.children && opens(text.charCodeAt(start))) {
    const members = new Members(text, start);
    for (let before = start; members.next(); before = members.at) {
      const child = branch.children.get(members.key);
      members.at = child ? yield* visit(text, members.at, child, places) : valueEnd(text, members.at);
      if (Math.floor(members.at / STEP_LENGTH) > Math.floor(before / STEP_LENGTH)) yield;
    }
    end = members.at;
  } else {
    end = valueEnd(text, start);
  }
  places.set(branch, { start, end });
  return end;
}

/** Of a repeated key the last counts, as with `JSON.parse`. What was found under an earlier one lies before it. */
function isSuperseded(branch: Branch, start: number, places: Places): boolean {
  for (let above = branch.parent; above; above = above.parent) if ((places.get(above)?.start ?? 0) > start) return true;
  return false;
}

export class PathFinder {
  readonly #root: Branch = { number: 0, parent: undefined, children: undefined };
  readonly #branches = [this.#root];

  /** Gives the path's number, by which its value is asked for. Equal paths have the same number. */
  add(path: JsonPath): number {
    let branch = this.#root;
    for (const key of path) {
      let child = branch.children?.get(key);
      if (!child) {
        child = { number: this.#branches.length, parent: branch, children: undefined };
        (branch.children ??= new Map()).set(key, child);
        this.#branches.push(child);
      }
      branch = child;
    }
    return branch.number;
  }

  /** Expects valid JSON of limited depth, such as an event's `data`: it recurses as far as the text and a path agree. */
  *findSliced(text: string): Sliced<FoundValues> {
    const places: Places = new Map();
    yield* visit(text, spaceEnd(text, 0), this.#root, places);
    return (path) => {
      const branch = this.#branches[path];
      const place = branch && places.get(branch);
      return place && !isSuperseded(branch, place.start, places) ? text.slice(place.start, place.end) : undefined;
    };
  }

  find(text: string): FoundValues {
    return atOnce(this.findSliced(text));
  }
}

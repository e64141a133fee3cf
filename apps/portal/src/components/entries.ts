import { toJson } from '@hookline/contract';

/** Thrown by a form's action to ask first. The form then offers a button that submits it as `confirmed`. */
export class Question extends Error {
  constructor(
    message: string,
    readonly answer: string,
  ) {
    super(message);
  }
}

/** What a form holds, without the spaces that come along with pasting. */
export class Entries {
  readonly #data: FormData;
  /** What may be stored: what it held when it was opened or last saved, and each time since that no answer came. */
  readonly #earlier: FormData[];

  constructor(data: FormData, earlier = [data]) {
    this.#data = data;
    this.#earlier = earlier;
  }

  all(name: string): string[] {
    return this.#data.getAll(name).map((value) => (value as string).trim());
  }

  text(name: string): string {
    return this.all(name)[0] ?? '';
  }

  has(name: string): boolean {
    return this.text(name) !== '';
  }

  /** Those fields of `read` that the reader has changed. Sending the others would undo what someone else did meanwhile. */
  changes<Fields extends object>(read: (entries: Entries) => Fields): Partial<Fields> {
    const earlier = this.#earlier.flatMap((data) => {
      try {
        return new Map<string, unknown>(Object.entries(read(new Entries(data))));
      } catch {
        // What cannot be read was never sent.
        return [];
      }
    });
    // In an object, unlike a list, JSON tells `null` from no value.
    const changed = Object.entries(read(this) as Record<string, unknown>).filter(([name, value]) =>
      earlier.some((before) => toJson({ value }) !== toJson({ value: before.get(name) })),
    );
    return Object.fromEntries(changed) as Partial<Fields>;
  }

  /** Goes on only once the reader has agreed to these very words. */
  confirm(message: string, answer: string): void {
    if (this.text('confirmed') !== message) throw new Question(message, answer);
  }
}

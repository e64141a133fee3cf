import { Worker } from 'node:worker_threads';
import { buildCheck, type SchemaCheck, type SchemaLibraries } from './json-schema.ts';

export interface CheckRequest {
  schema: string;
  /** JSON. */
  data: Buffer;
  /** Names the data in a message. */
  field: string;
}

export interface CheckResults {
  /** What is wrong with each of the first requests, if anything. The time ran out before the rest. */
  faults: (string | undefined)[];
  /** Whether the request after those used most of the time by itself. */
  nextIsSlow: boolean;
}

interface Message {
  schemas: string[];
  requests: { schema: number; data: string; field: string }[];
  limitMs: number;
}

/**
 * The thread's program. It is handed over as text, so that it runs the same from the source and from the bundle, and it
 * can therefore use nothing but its arguments.
 */
function serve(load: (name: string) => unknown, build: typeof buildCheck): void {
  const { parentPort } = load('node:worker_threads') as typeof import('node:worker_threads');
  const vm = load('node:vm') as typeof import('node:vm');
  const libraries = {
    Ajv: load('ajv'),
    Ajv2019: load('ajv/dist/2019.js'),
    Ajv2020: load('ajv/dist/2020.js'),
    addFormats: load('ajv-formats'),
  } as SchemaLibraries;
  const compiled = new Map<string, SchemaCheck>();
  // A script's timeout is the one way to interrupt a regular expression and keep the thread.
  const [script, context] = [new vm.Script('work()'), vm.createContext()];

  parentPort?.on('message', ({ schemas, requests, limitMs }: Message) => {
    if (compiled.size > 2000) compiled.clear();
    for (const text of schemas) if (!compiled.has(text)) compiled.set(text, build(libraries, text));
    const checks = schemas.map((text) => compiled.get(text) as SchemaCheck);
    const faults: CheckResults['faults'] = [];
    let lastEnded = performance.now();
    context.work = (): void => {
      for (const { schema, data, field } of requests) {
        faults.push((checks[schema] as SchemaCheck)(JSON.parse(data), field));
        lastEnded = performance.now();
      }
    };
    try {
      script.runInContext(context, { timeout: limitMs });
    } catch (error) {
      if ((error as { code?: string }).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    }
    parentPort.postMessage({ faults, nextIsSlow: performance.now() - lastEnded > limitMs / 2 }, []);
  });
}

const PROGRAM = `import('node:module').then(({ createRequire }) =>
  (${String(serve)})(createRequire(${JSON.stringify(import.meta.url)}), ${String(buildCheck)}))`;

/** Checks data against schemas, away from the event loop. The thread starts when it is first needed. */
export class SchemaThread {
  #worker: Worker | undefined;

  constructor(private readonly limitMs: number) {}

  /** One call at a time. It ends after about `limitMs`, with what it has by then. */
  check(requests: CheckRequest[]): Promise<CheckResults> {
    const worker = (this.#worker ??= new Worker(PROGRAM, {
      eval: true,
      resourceLimits: { maxOldGenerationSizeMb: 192, maxYoungGenerationSizeMb: 8 },
    }));
    const schemas = [...new Set(requests.map(({ schema }) => schema))];
    const message: Message = {
      schemas,
      requests: requests.map(({ schema, data, field }) => ({
        schema: schemas.indexOf(schema),
        data: String(data),
        field,
      })),
      limitMs: this.limitMs,
    };
    return new Promise((resolve, reject) => {
      const fail = (error: Error): void => {
        this.#worker = undefined;
        reject(error);
      };
      worker.once('error', fail).once('message', (results: CheckResults) => {
        worker.off('error', fail);
        resolve(results);
      });
      worker.postMessage(message, []);
    });
  }

  async close(): Promise<void> {
    await this.#worker?.terminate();
  }
}

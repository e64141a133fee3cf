import type { DestinationTypeName } from '@hookline/contract';
import type { Address, Destination, Means, Message, Outcome } from './destination.ts';
import { HttpDestination } from './http.ts';

/** A type's code, and any library of its own, is loaded by the first attempt that needs it. */
const TYPES: Record<DestinationTypeName, () => Promise<{ create: (means: Means) => Destination }>> = {
  sqs: () => import('./sqs.ts'),
  s3: () => import('./s3.ts'),
  eventbridge: () => import('./eventbridge.ts'),
  rabbitmq: () => import('./rabbitmq.ts'),
  kafka: () => import('./kafka.ts'),
};

/** Hands each message to its endpoint's type. */
export class Destinations implements Destination {
  readonly http: HttpDestination;
  readonly #loaded = new Map<DestinationTypeName, Destination>();

  constructor(private readonly means: Means) {
    this.http = new HttpDestination(means);
  }

  send(message: Message, address: Address): Promise<Outcome> {
    const { type } = address.settings;
    if (type === 'http') return this.http.send(message, address);
    return this.#load(type).then((destination) => destination.send(message, address));
  }

  close(): void {
    for (const destination of this.#loaded.values()) destination.close?.();
  }

  async #load(type: DestinationTypeName): Promise<Destination> {
    if (!this.#loaded.has(type)) {
      const { create } = await TYPES[type]();
      if (!this.#loaded.has(type)) this.#loaded.set(type, create(this.means));
    }
    return this.#loaded.get(type) as Destination;
  }
}

import type { DeliveryError, DestinationSettings } from '@hookline/contract';
import type { Clock, Settings } from '@hookline/runtime';
import type { Grant } from '../oauth2-sender.ts';
import type { Post, Sender, SendResult } from '../sender.ts';

/** How one endpoint is reached, beyond its URL. The object lasts until the endpoint or its workspace changes. */
export interface Address {
  /** Differs for each endpoint, and changes with whatever its connections depend on. */
  name: string;
  /** With their secrets. */
  settings: DestinationSettings | { type: 'http' };
  /** The URL's user and password, for a broker. */
  login?: { user: string; password: string };
  grant?: Grant;
}

export type ServiceAddress = Address & { settings: DestinationSettings };

/** Rendered and signed. */
export interface Message extends Post {
  delivery: { id: string; eventId: string; eventType: string; eventCreatedAt: Date; eventOrderingKey: string | null };
  brand: string;
  awsExternalId: string;
}

export interface Outcome extends SendResult {
  /** The same message would fail in the same way again. */
  final?: boolean;
  /** The endpoint says that it is gone for good. */
  gone?: boolean;
}

export interface Destination {
  /** Whatever the endpoint does is an outcome. It rejects only for a fault of our own. */
  send(message: Message, address: Address): Promise<Outcome>;
  close?(): void;
}

/** What a worker gives each type. */
export interface Means {
  sender: Sender;
  clock: Clock;
  settings: Pick<Settings, 'AWS_ENDPOINT_URL_STS' | 'AWS_ENDPOINT_URL' | 'AWS_REGION'>;
}

/** Ends an attempt from any depth. */
export class Failure extends Error {
  constructor(
    readonly error: DeliveryError,
    readonly facts: { status?: number; final?: boolean } = {},
  ) {
    super(error.message);
  }
}

export const refusal = (message: string, facts: Failure['facts'] = {}): Failure =>
  new Failure({ code: 'destination', message }, facts);

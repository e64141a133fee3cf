import { AwsClient, jsonRequest, type AwsService } from './aws/aws-client.ts';
import { jsonFields, textOf, type AwsAnswer } from './aws/signed-request.ts';
import type { Destination, Means, ServiceAddress } from './destination.ts';
import { quoted, serviceDestination, type ServiceMessage } from './service.ts';

const EVENTBRIDGE: AwsService = {
  title: 'EventBridge',
  right: 'events:PutEvents and events:DescribeEventBus on the bus',
  advice: [
    [/^ResourceNotFound/, 'Check event_bus and the region.'],
    [/^MalformedDetail/, "The body must be a JSON object. Change the endpoint's format."],
  ],
  tooLarge: /size .* (over|exceed)/i,
};

const BUS_KNOWN_FOR_MS = 60_000;

export function create(means: Means): Destination {
  const client = new AwsClient(means, EVENTBRIDGE);
  const checks = new WeakMap<ServiceAddress, { done: Promise<void>; until: number }>();

  async function call(action: string, fields: object, message: ServiceMessage, to: ServiceAddress): Promise<AwsAnswer> {
    const request = jsonRequest('events', '1.1', `AWSEvents.${action}`, message.url, fields);
    return client.call(request, message, to);
  }

  /** EventBridge accepts an entry for a bus that does not exist, and drops it. Without the right to ask, we cannot tell. */
  function checkBus(bus: string, message: ServiceMessage, address: ServiceAddress): Promise<void> {
    const now = means.clock.now().getTime();
    const kept = checks.get(address);
    if (kept && now < kept.until) return kept.done;
    const done = call('DescribeEventBus', { Name: bus }, message, address).then((answer) => {
      if (answer.error && !answer.error.code.startsWith('AccessDenied')) throw client.failureOf(answer);
    });
    checks.set(address, { done, until: now + BUS_KNOWN_FOR_MS });
    done.catch(() => checks.delete(address));
    return done;
  }

  return serviceDestination(async (message, address) => {
    const { event_bus: bus = 'default', access_key_id: keyId } = address.settings;
    if (bus !== 'default') await checkBus(bus, message, address);
    const entry = {
      EventBusName: bus,
      Source: message.brand.toLowerCase(),
      DetailType: message.delivery.eventType,
      Time: Math.floor(message.delivery.eventCreatedAt.getTime() / 1000),
      Detail: message.body.toString(),
    };
    const answer = await call('PutEvents', { Entries: [entry] }, message, address);
    if (answer.error) throw client.failureOf(answer);
    const { Entries: entries } = jsonFields(answer.text);
    const result: Record<string, unknown> = { ...(Array.isArray(entries) && (entries[0] as object)) };
    const code = textOf(result.ErrorCode);
    if (!code && textOf(result.EventId)) return answer;
    const reason = quoted(`${code}: ${textOf(result.ErrorMessage) ?? ''}`, [keyId]);
    throw client.failureOf({ status: answer.status, error: code ? { code, reason } : undefined });
  });
}

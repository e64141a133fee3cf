import { duration, steps, type Section } from '../markdown.ts';
import type { Reader } from '../reader.ts';

export function recovering({ policy }: Reader): Section {
  return {
    title: 'Recover missed events',
    blocks: [
      `An event that has not arrived can be sent again for ${duration(policy.event_retention_seconds)}. Your webhook settings have a button for that, and so has the API:`,
      steps(
        '`GET /webhook-endpoints/{id}/missing` counts those events, and gives the time of the oldest as `oldest_at`. `GET /webhook-endpoints/{id}/missing/events` lists them.',
        '`POST /webhook-endpoints/{id}/recover` with that time as `since` sends them all. Add `"enable": true` if the endpoint is disabled, and `rate_per_second` to spare your server. Asking twice sends nothing twice.',
        '`GET /webhook-endpoints/{id}/recoveries/{recoveryId}` shows the progress, and `DELETE` there stops it.',
      ),
      `\`POST /webhook-endpoints/{id}/events/{eventId}/send\` sends a single event. \`GET /webhook-endpoints/{id}/deliveries\` is the log of what was sent and how you answered, and is kept for ${duration(policy.delivery_retention_seconds)}.`,
    ],
  };
}

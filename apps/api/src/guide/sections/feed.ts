import { API_BASE } from '@hookline/contract';
import { duration, fenced, type Section } from '../markdown.ts';
import type { Reader } from '../reader.ts';

export function feed({ policy, publicUrl }: Reader): Section {
  return {
    title: 'Read the feed',
    blocks: [
      `The feed holds all your events for ${duration(policy.event_retention_seconds)}, oldest first, whether or not an endpoint subscribes to them. Use it to check your books, or in place of an endpoint.`,
      fenced('sh', `curl "${publicUrl}${API_BASE}/events?cursor=$CURSOR" \\\n  -H "Authorization: Bearer $API_KEY"`),
      "Start with no cursor. Store each answer's `next_cursor` and send it with the next request, and you see each event exactly once. A cursor that is older than the feed is answered with 410 `CURSOR_EXPIRED`.",
    ],
  };
}

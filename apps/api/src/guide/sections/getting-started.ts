import { API_BASE, TEST_EVENT_TYPE } from '@hookline/contract';
import { hasKeyPair } from '@hookline/signing/formats';
import { code, count, duration, fenced, steps, type Section } from '../markdown.ts';
import type { Reader } from '../reader.ts';

export function gettingStarted({ policy, format, publicUrl }: Reader): Section {
  const key = hasKeyPair(format) ? '`public_key`' : '`secret`, which is shown only this once';
  return {
    title: 'Get started',
    blocks: [
      'An **endpoint** is a URL of yours that events are sent to. For each request, the code behind it should:',
      steps(
        '[Verify the signature](#verify-the-signature) over the raw body.',
        'Store the event, unless [you have it already](#dedupe).',
        `Answer with a 2xx status within ${duration(policy.timeout_seconds)}, and do slow work afterwards.`,
      ),
      'Add the endpoint in your webhook settings, or through [the API](#call-the-api):',
      fenced(
        'sh',
        `curl ${publicUrl}${API_BASE}/webhook-endpoints \\
  -H "Authorization: Bearer $API_KEY" \\
  -d '{"url": "https://example.com/webhooks", "events": ["*"]}'`,
      ),
      `The answer has the endpoint's \`id\` and its ${key}. The URL must be public, and start with \`https://\`. \`events\` lists [types](#event-types), prefixes such as \`invoice.*\`, or \`*\` for all. You may have ${count(policy.max_endpoints, 'endpoint')}.`,
      `To try it, ${code('POST /webhook-endpoints/{id}/test')} sends it one signed event of the type ${code(TEST_EVENT_TYPE)}.` +
        (policy.example_tests ? ' With the body `{"event_type": "…"}`, it sends the example of that type.' : ''),
    ],
  };
}

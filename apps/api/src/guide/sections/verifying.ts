import { hasKeyPair, namesOf, signsTwice } from '@hookline/signing/formats';
import { code, fenced, steps, table, type Section } from '../markdown.ts';
import type { Reader } from '../reader.ts';
import { verifiersFor } from '../verifiers/index.ts';
import { SAMPLE_URL, spelled } from './deliveries.ts';

const RAW_BODIES = [
  [
    'Express',
    "`request.body`, with `express.raw({ type: '*/*', limit: '2mb' })` on the route, before any `express.json()`",
  ],
  ['Next.js', '`Buffer.from(await request.arrayBuffer())`, and `Object.fromEntries(request.headers)` as the headers'],
  ['Flask', '`request.get_data()`'],
  ['Django', '`request.body`'],
  ['FastAPI', '`await request.body()`'],
  ['Rails', '`request.raw_post`'],
  ['Laravel', '`$request->getContent()`'],
  ['Spring', '`@RequestBody byte[] body`'],
];

function checkingStep({ format }: Reader): string {
  const { algorithm, encoding, secret_encoding } = format.definition;
  if (hasKeyPair(format))
    return `Decode the signature from ${encoding}, and check it as Ed25519 over that text. The key is your endpoint's \`public_key\`, decoded from base64 after \`whpk_\`.`;
  const key =
    secret_encoding === 'text'
      ? "your endpoint's whole secret"
      : `what follows the last \`_\` in your endpoint's secret, decoded from ${secret_encoding}`;
  return `Compute its ${algorithm.toUpperCase()} in ${encoding}, and compare that with the signature in constant time. The key is ${key}.`;
}

export function verifying(reader: Reader): Section {
  const { format, policy } = reader;
  const names = namesOf(format.signed);
  const signed = format.signed.map((part) => (typeof part !== 'string' && part.name === 'brand' ? policy.brand : part));
  const verifiers = verifiersFor({ format, brand: policy.brand, url: SAMPLE_URL });
  const isEncoded = names.some((name) => /^(data|resource_id|idempotency_key)\b/.test(name));
  return {
    title: 'Verify the signature',
    blocks: [
      'Anyone can send a request to your URL. Only the signature shows that a request is ours, and unchanged.',
      steps(
        `Put together the text ${code(spelled(signed))}, where \`body\` is the body's bytes as they arrived.` +
          (isEncoded
            ? ' In any other value, percent-encode `%`, all that is not printable ASCII, and a space at either end.'
            : ''),
        checkingStep(reader),
        signsTwice(format) &&
          'During a [rotation](#rotate-the-secret) a request has two signatures. Accept it if either matches.',
        names.some((name) => name.startsWith('timestamp')) &&
          'Refuse a timestamp that is more than five minutes off, and keep your clock right.',
      ),
      ...(verifiers.length === 0
        ? ['Some of these values are not in the request, so your code has to know them in another way.']
        : [
            'This code takes those steps. Where it gives false, answer 400 and do nothing else.',
            {
              tabs: verifiers.map((each) => ({
                label: each.language,
                body: `${each.needs}\n\n${fenced(each.fence, each.code)}`,
              })),
            },
          ]),
      '### Get the raw body',
      'A body that was parsed and printed again has other bytes, and never matches. That is the usual cause of a failed check.',
      table(['Framework', 'The raw body'], RAW_BODIES),
    ],
  };
}

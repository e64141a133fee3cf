import { hasKeyPair, signsTwice } from '@hookline/signing/formats';
import { duration, steps, type Section } from '../markdown.ts';
import type { Reader } from '../reader.ts';

export function rotation({ policy, format }: Reader): Section {
  const [field, noun] = hasKeyPair(format) ? ['`public_key`', 'key'] : ['`secret`', 'secret'];
  const request = `\`POST /webhook-endpoints/{id}/rotate-secret\` gives the new ${field}.`;
  const overlapping = [
    steps(
      request,
      `For ${duration(policy.rotation_overlap_seconds)}, until \`previous_secret_expires_at\`, each request is signed with both ${noun}s, so a server with either one accepts it.`,
      `Deploy the new ${noun} within that time.`,
    ),
    `If the ${noun} has leaked, send \`{"overlap_seconds": 0}\` and deploy at once. If you lose the answer, rotate again with \`{"keep_previous": true}\`, which keeps the ${noun} that your servers still have.`,
  ];
  const atOnce = [
    `${request} A request has room for one signature, so the old ${noun} ends at once, and your server refuses requests until it has the new one.`,
    `To have none refused, pause the endpoint, rotate, deploy the new ${noun}, and then [recover](#recover-missed-events) with \`"enable": true\`.`,
  ];
  return { title: 'Rotate the secret', blocks: signsTwice(format) ? overlapping : atOnce };
}

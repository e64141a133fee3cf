import { DESTINATION_TYPES, trustPolicy, type DestinationType } from '@hookline/contract';
import { code, fenced, table, text, type Section } from '../markdown.ts';
import type { Reader } from '../reader.ts';

function describe({ type, description, url, fields }: DestinationType): string {
  const rows = fields.map((field) => {
    const options = field.options ? ` One of ${field.options.map(code).join(', ')}.` : '';
    return [
      code(`destination.${field.name}`),
      `${field.required ? 'Required. ' : ''}${text(field.description)}${options}`,
    ];
  });
  const first = [
    [code('url'), `Such as ${code(url.example)}.`],
    [code('destination.type'), code(type)],
  ];
  return `${text(description)}\n\n${table(['Field', 'Value'], [...first, ...rows])}`;
}

export function destinations({ policy, awsPrincipalArn }: Reader): Section | undefined {
  const types = Object.values(DESTINATION_TYPES).filter(({ type }) => policy.destinations.includes(type));
  if (types.length === 0) return undefined;
  const takesRoles = types.some(({ fields }) => fields.some(({ name }) => name === 'role_arn'));
  return {
    title: 'Queues and buckets',
    blocks: [
      'An endpoint can be a queue or a bucket of yours. Choose its type in the portal, or give `POST /webhook-endpoints` a `destination`. Then send a test: if your service refuses it, the error says what to change.',
      "The message is the body that a webhook would get. Where it has the headers too, verify it in the same way. An event counts as delivered once your service has confirmed it, and may arrive twice. Failures are retried as a webhook's are, except that a message which is too large fails at once.",
      { tabs: types.map((type) => ({ label: type.label, body: describe(type) })) },
      "Keys and passwords are stored encrypted, and never shown. Give them again when you change the URL's scheme, host or port.",
      takesRoles &&
        `To give us an AWS role in place of a key, let it trust us with this policy. Your external id is \`aws_external_id\` in \`GET /me\`, and the portal fills it in. We refuse a role that can be assumed without it.${awsPrincipalArn ? '' : ' Ask support for the ARN that goes under `Principal`.'}`,
      takesRoles && fenced('json', trustPolicy(awsPrincipalArn, 'YOUR_EXTERNAL_ID')),
    ],
  };
}

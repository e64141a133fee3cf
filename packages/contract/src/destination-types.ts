// What each type of destination asks for. Validation, `GET /destination-types`, the portal's form and the guide are made from this.
import type { DestinationField, DestinationType, DestinationTypeName } from './schemas/destinations.ts';

type FieldFacts = Pick<DestinationField, 'name' | 'label' | 'description'> & Partial<DestinationField>;

const field = (facts: FieldFacts): DestinationField => ({ required: false, secret: false, options: null, ...facts });

const REGION = field({
  name: 'region',
  label: 'Region',
  description: 'Such as eu-west-1. It may be left out if the URL names it.',
});

const AWS_CREDENTIALS = [
  field({
    name: 'role_arn',
    label: 'Role ARN',
    description: "A role whose trust policy asks for the workspace's external id. Give this or an access key.",
  }),
  field({ name: 'access_key_id', label: 'Access key id', description: 'For use without a role.', secret: true }),
  field({ name: 'secret_access_key', label: 'Secret access key', description: "That key's secret.", secret: true }),
];

export const DESTINATION_TYPES: Record<DestinationTypeName, DestinationType> = {
  sqs: {
    type: 'sqs',
    label: 'Amazon SQS',
    description:
      "Each event is a message, with the headers as its attributes. On a FIFO queue, the group is the event's ordering key. It needs the right sqs:SendMessage.",
    url: {
      label: 'Queue URL',
      example: 'https://sqs.eu-west-1.amazonaws.com/123456789012/events',
      schemes: ['https', 'http'],
    },
    fields: [REGION, ...AWS_CREDENTIALS],
  },
  s3: {
    type: 's3',
    label: 'Amazon S3, or a server that speaks S3',
    description:
      'Each event is the object PREFIX/YYYY/MM/DD/EVENT_ID.json, with the headers as its metadata. It needs the right s3:PutObject.',
    url: {
      label: 'Bucket URL and prefix',
      example: 'https://my-bucket.s3.eu-west-1.amazonaws.com/events',
      schemes: ['https', 'http'],
    },
    fields: [REGION, ...AWS_CREDENTIALS],
  },
  eventbridge: {
    type: 'eventbridge',
    label: 'Amazon EventBridge',
    description:
      "Each event is an entry whose detail is the body, and whose detail type is the event's type. An entry has no headers, and so no signature. It needs the rights events:PutEvents and events:DescribeEventBus.",
    url: { label: "Region's URL", example: 'https://events.eu-west-1.amazonaws.com', schemes: ['https', 'http'] },
    fields: [
      REGION,
      field({ name: 'event_bus', label: 'Event bus', description: 'Its name or ARN. Without it, the default bus.' }),
      ...AWS_CREDENTIALS,
    ],
  },
  rabbitmq: {
    type: 'rabbitmq',
    label: 'RabbitMQ',
    description:
      'Each event is a persistent message with the headers. It is delivered once the broker has routed it to a queue, and has confirmed it. The user needs the right to write to the exchange.',
    url: {
      label: 'Broker URL',
      example: 'amqps://user:password@rabbit.example.com/vhost',
      schemes: ['amqps', 'amqp'],
    },
    fields: [
      field({
        name: 'exchange',
        label: 'Exchange',
        description: 'Without it, the message goes to the queue that the routing key names.',
      }),
      field({ name: 'routing_key', label: 'Routing key', description: "Without it, the event's type." }),
    ],
  },
  kafka: {
    type: 'kafka',
    label: 'Kafka',
    description:
      "Each event is a record with the headers. Its key is the event's ordering key, or else its id. It is delivered once all in-sync replicas have it. The user needs the right to write to the topic.",
    url: {
      label: 'Broker URL',
      example: 'kafkas://user:password@kafka.example.com:9093',
      schemes: ['kafkas', 'kafka'],
    },
    fields: [
      field({ name: 'topic', label: 'Topic', description: 'It must exist already.', required: true }),
      field({
        name: 'mechanism',
        label: 'SASL mechanism',
        description: "How the URL's user and password are sent. Without it, plain.",
        options: ['plain', 'scram-sha-256', 'scram-sha-512'],
      }),
    ],
  },
};

/** The trust policy that a customer gives their role, so that this workspace alone can assume it. */
export function trustPolicy(principalArn: string | null, externalId: string): string {
  const statement = {
    Effect: 'Allow',
    Principal: { AWS: principalArn ?? 'THE_ARN_OF_THE_SENDER' },
    Action: 'sts:AssumeRole',
    Condition: { StringEquals: { 'sts:ExternalId': externalId } },
  };
  return JSON.stringify({ Version: '2012-10-17', Statement: [statement] }, null, 2);
}

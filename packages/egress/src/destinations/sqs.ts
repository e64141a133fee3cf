import { createHash } from 'node:crypto';
import { AwsClient, jsonRequest, type AwsService } from './aws/aws-client.ts';
import { jsonFields } from './aws/signed-request.ts';
import type { Destination, Means } from './destination.ts';
import { serviceDestination } from './service.ts';

const SQS: AwsService = {
  title: 'SQS',
  right: 'sqs:SendMessage on the queue',
  advice: [
    [/^(QueueDoesNotExist|\S*NonExistentQueue|InvalidAddress)/, "Check the queue's URL and its region."],
    [/message attributes/i, "SQS takes ten attributes, and each header is one. Remove some of the endpoint's headers."],
  ],
  tooLarge: /must be shorter than/i,
};

/** A group's id is 1 to 128 ASCII characters with no space. Events without a key share one, as they share one line. */
function groupOf(orderingKey: string | null): string {
  if (!orderingKey) return 'default';
  return /^[\x21-\x7e]{1,128}$/.test(orderingKey)
    ? orderingKey
    : createHash('sha256').update(orderingKey).digest('hex');
}

export function create(means: Means): Destination {
  const client = new AwsClient(means, SQS);
  return serviceDestination(async (message, address) => {
    const { url, body, headers, delivery } = message;
    const queueUrl = url.href.replace(/\/+$/, '');
    // SQS refuses an empty value.
    const attributes = Object.entries(headers).filter(([, value]) => value !== '');
    const request = jsonRequest('sqs', '1.0', 'AmazonSQS.SendMessage', url, {
      QueueUrl: queueUrl,
      MessageBody: body.toString(),
      MessageAttributes: Object.fromEntries(
        attributes.map(([name, value]) => [name, { DataType: 'String', StringValue: value }]),
      ),
      ...(queueUrl.endsWith('.fifo') && {
        MessageGroupId: groupOf(delivery.eventOrderingKey),
        MessageDeduplicationId: delivery.id,
      }),
    });
    const answer = await client.call(request, message, address);
    const digest = createHash('md5').update(body).digest('hex');
    if (answer.error || jsonFields(answer.text).MD5OfMessageBody !== digest) throw client.failureOf(answer);
    return answer;
  });
}

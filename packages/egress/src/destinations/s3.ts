import { createHash } from 'node:crypto';
import { percentDecode } from '../guard.ts';
import { AwsClient, type AwsService } from './aws/aws-client.ts';
import type { Destination, Means, Message } from './destination.ts';
import { serviceDestination } from './service.ts';

const S3: AwsService = {
  title: 'S3',
  right: "s3:PutObject on the bucket's prefix",
  advice: [
    [/^(NoSuchBucket|InvalidBucketName)/, "Check the bucket's name in the URL."],
    [/^MetadataTooLarge/, "Each header is part of the metadata. Remove some of the endpoint's headers."],
  ],
  tooLarge: /^EntityTooLarge/,
};

/** As the signature encodes it. Sent any other way, a `+` would be a space to some servers. */
const encodeSegment = (segment: string): string =>
  encodeURIComponent(percentDecode(segment).toString()).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );

function objectUrl({ url, delivery }: Message): URL {
  const prefix = url.pathname.split('/').filter(Boolean).map(encodeSegment);
  const day = delivery.eventCreatedAt.toISOString().slice(0, 10).split('-');
  return new URL(`${url.origin}/${[...prefix, ...day, delivery.eventId].join('/')}.json`);
}

export function create(means: Means): Destination {
  const client = new AwsClient(means, S3);
  return serviceDestination(async (message, address) => {
    const { body } = message;
    const headers = Object.fromEntries(
      Object.entries(message.headers).map(([name, value]) => [
        /^content-type$/i.test(name) ? 'Content-Type' : `x-amz-meta-${name.toLowerCase()}`,
        value,
      ]),
    );
    // A bucket with Object Lock takes nothing without it.
    headers['Content-MD5'] = createHash('md5').update(body).digest('base64');
    const request = { service: 's3', method: 'PUT' as const, url: objectUrl(message), headers, body };
    const answer = await client.call(request, message, address);
    if (answer.error || answer.status !== 200 || !answer.etag) throw client.failureOf(answer);
    return answer;
  });
}

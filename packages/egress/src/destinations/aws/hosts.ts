import type { DestinationTypeName } from '@hookline/contract';
import type { Means } from '../destination.ts';

const REGION = '(?<region>[a-z]{2,4}(?:-[a-z]+)+-\\d+)';
const DOMAIN = '(?:(?:vpce\\.)?amazonaws\\.com(?:\\.cn)?|api\\.aws)';
const hosts = (...patterns: string[]): RegExp[] => patterns.map((pattern) => new RegExp(`^${pattern}\\.${DOMAIN}$`));

/** Only the services' own hosts: anybody can have a server under amazonaws.com. */
const HOSTS: Partial<Record<DestinationTypeName, RegExp[]>> = {
  sqs: hosts(`(?:vpce-[\\w-]+\\.)?sqs(?:-fips)?\\.${REGION}`, `(?:${REGION}\\.)?queue`),
  s3: hosts(`(?:(?<bucket>.+)\\.)?s3(?:-fips|-accesspoint)?(?:\\.dualstack)?(?:[.-]${REGION})?`),
  eventbridge: hosts(`(?:vpce-[\\w-]+\\.)?events(?:-fips)?\\.${REGION}`),
};

/** What the host's name says, if it is that service's at AWS. */
export function readAwsHost(type: DestinationTypeName, url: URL): { region?: string; bucket?: string } | undefined {
  if (url.protocol !== 'https:' || url.port !== '') return undefined;
  return HOSTS[type]?.map((pattern) => pattern.exec(url.hostname)?.groups).find(Boolean);
}

export function stsOf({ AWS_ENDPOINT_URL_STS, AWS_ENDPOINT_URL, AWS_REGION }: Means['settings']): URL {
  const domain = AWS_REGION.startsWith('cn-') ? 'amazonaws.com.cn' : 'amazonaws.com';
  return new URL(AWS_ENDPOINT_URL_STS ?? AWS_ENDPOINT_URL ?? `https://sts.${AWS_REGION}.${domain}`);
}

/** A request shows its session's token to whoever gets it. */
export function roleMaySignFor(type: DestinationTypeName, url: URL, settings: Means['settings']): boolean {
  return readAwsHost(type, url) !== undefined || url.origin === stsOf(settings).origin;
}

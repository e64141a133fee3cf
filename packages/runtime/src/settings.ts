import { policyFieldsSchema, presetNameSchema } from '@hookline/contract';
import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { groupRights, issuerUrl } from './sign-on-settings.ts';
import { postgresUrl, redisUrl, serverUrl, urlWith } from './url-settings.ts';

function listOf<T>(item: z.ZodType<T, string>): z.ZodType<T[], string> {
  return z
    .string()
    .transform((text) => text.split(',').flatMap((part) => part.trim() || []))
    .pipe(z.array(item));
}

function integer(min: number, max: number): z.ZodNumber {
  const message = `expected a whole number from ${min} to ${max}`;
  return z.coerce.number<number>(message).int(message).min(min, message).max(max, message);
}

function parseJson(text: string, context: z.RefinementCtx): unknown {
  try {
    return JSON.parse(text);
  } catch {
    context.addIssue('expected a JSON object of policy fields, such as {"timeout_seconds":5}');
    return z.NEVER;
  }
}

const isAddress = (text: string): boolean => ipaddr.IPv4.isValidFourPartDecimal(text) || ipaddr.IPv6.isValid(text);
const isRange = (text: string): boolean =>
  ipaddr.IPv4.isValidCIDRFourPartDecimal(text) || ipaddr.IPv6.isValidCIDR(text);

const adminKey = z
  .string()
  .regex(/^[\x20-\x7e]{24,}$/, 'expected 24 or more ASCII characters; make one with `openssl rand -hex 24`');

const encryptionKey = z
  .string()
  .regex(/^[A-Za-z0-9+/]{43}=?$/, 'expected base64 of 32 bytes; make one with `openssl rand -base64 32`');
const asRange = (text: string): string => (isAddress(text) ? `${text}/${text.includes(':') ? 128 : 32}` : text);
const range = z.string().transform(asRange).refine(isRange, 'expected ranges such as 10.0.0.0/8, separated by commas');
const sourceIp = z
  .string()
  .refine((text) => isAddress(text) || isRange(text), 'expected IP addresses, separated by commas');
const directHost = z
  .string()
  .transform((text) => asRange(text.toLowerCase().replace(/^\*(?=\.)|\.$/g, '')))
  .refine(
    (text) => isRange(text) || /^\.?([\w-]+\.)*[a-z_][\w-]*$/.test(text),
    'expected names, suffixes such as .example.com, or ranges such as 10.0.0.0/8, without ports and separated by commas',
  );
const origin = urlWith('https', 'http').transform((text) => new URL(text).origin);

export const settingsSchema = z.object({
  DATABASE_URL: postgresUrl
    .optional()
    .describe('Postgres 14 or later. Required, except that `start` runs a private server without it.'),
  REDIS_URL: redisUrl
    .optional()
    .describe('Redis 6.2 or later, or Valkey. Required, except that `start` runs a private server without it.'),
  HOOKLINE_DATABASE_URL: postgresUrl
    .optional()
    .describe('Wins over `DATABASE_URL`, so that Hookline can share a `.env` with another application.'),
  HOOKLINE_REDIS_URL: redisUrl.optional().describe('Wins over `REDIS_URL`, for the same reason.'),
  HOOKLINE_OUTBOX_URL: postgresUrl
    .optional()
    .describe("Your application's Postgres, which has the table `hookline_outbox`, for `relay`."),
  HOOKLINE_RELAY_SOURCE: z
    .string()
    .optional()
    .describe(
      'A Kafka topic, or a queue of RabbitMQ or SQS, which `relay` reads in place of an outbox. As `--source`.',
    ),
  HOOKLINE_RELAY_DEAD_LETTER: z
    .string()
    .optional()
    .describe('The topic or queue for the messages that are refused. As `--dead-letter`.'),
  HOOKLINE_RELAY_TEMPLATE: z.string().optional().describe('JSON that turns a message into an event. As `--template`.'),
  HOOKLINE_DATABASE_POOL_SIZE: integer(5, 1000)
    .default(28)
    .describe('The most Postgres connections that one process opens.'),
  HOOKLINE_REDIS_MODE: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['standalone', 'sentinel', 'cluster'], 'expected standalone, sentinel or cluster'))
    .default('standalone')
    .describe('With `sentinel` or `cluster`, the Redis URL lists sentinels or seed nodes, separated by commas.'),
  HOOKLINE_REDIS_SENTINEL_NAME: z.string().default('mymaster').describe('The name by which sentinels know the master.'),
  HOOKLINE_REDIS_SENTINEL_USERNAME: z.string().optional().describe("The sentinels' own ACL user, if they have one."),
  HOOKLINE_REDIS_SENTINEL_PASSWORD: z
    .string()
    .optional()
    .describe("The sentinels' own password. The one in the Redis URL is for the data nodes."),
  HOOKLINE_REDIS_CLIENT_CERT: z
    .string()
    .optional()
    .describe('The path of a PEM file with the client certificate, for a `rediss://` server that asks for one.'),
  HOOKLINE_REDIS_CLIENT_KEY: z.string().optional().describe("The path of a PEM file with that certificate's key."),
  HOOKLINE_REDIS_PREFIX: z
    .string()
    .regex(/^[^\s{}*?[\]\\]{1,100}$/, 'expected up to 100 characters, with no space and none of { } * ? [ ] \\')
    .optional()
    .describe('Put before every key, so that two Hooklines can share one Redis.'),
  HOOKLINE_QUEUE_SHARDS: integer(1, 256)
    .optional()
    .describe(
      'How many queues share the endpoints: 1, or 16 in `cluster` mode. The process that started last sets it.',
    ),
  HOST: z.string().default('127.0.0.1').describe('The address that the API listens on.'),
  PORT: integer(0, 65535).default(8080).describe('The port that the API listens on; 0 takes a free one.'),
  HOOKLINE_ADMIN_KEY: adminKey
    .optional()
    .describe("The operator's key, 24 or more characters. Required by `api`; `start` makes and keeps one."),
  HOOKLINE_PREVIOUS_ADMIN_KEY: adminKey.optional().describe('Accepted beside the admin key, while that is changed.'),
  HOOKLINE_OIDC_ISSUER: issuerUrl
    .optional()
    .describe("Your OpenID Connect provider's issuer. It turns on single sign-on for the console and Bull Board."),
  HOOKLINE_OIDC_CLIENT_ID: z.string().optional().describe("Hookline's client id there. Required with an issuer."),
  HOOKLINE_OIDC_CLIENT_SECRET: z.string().optional().describe("That client's secret. Required with an issuer."),
  HOOKLINE_OIDC_ROLES: groupRights
    .default([])
    .describe('JSON, from a group to a role, or to `{role, payloads, workspaces}`. The first entry that fits wins.'),
  HOOKLINE_OIDC_GROUPS_CLAIM: z
    .string()
    .default('groups')
    .describe("The claim that lists a person's groups, in the ID token or else in the user info."),
  HOOKLINE_OIDC_SCOPES: z
    .string()
    .default('openid email profile')
    .describe('The scopes to ask for. Some providers need `groups` too.'),
  HOOKLINE_AUDIT_RETENTION_DAYS: integer(1, 36_500).default(365).describe('How long the audit log keeps an entry.'),
  HOOKLINE_ENCRYPTION_KEY: listOf(encryptionKey)
    .refine((keys) => keys.length > 0, 'expected base64 of 32 bytes')
    .optional()
    .describe('Base64 of 32 bytes. A list encrypts with the first and decrypts with any. `start` makes and keeps one.'),
  HOOKLINE_DATA_DIR: z.string().default('.hookline').describe("Where `start` keeps its keys and its servers' data."),
  HOOKLINE_KEEP_ALIVE_SECONDS: integer(1, 86_400)
    .default(65)
    .describe('How long the API keeps an idle connection. Keep it above the idle timeout of a load balancer.'),
  HOOKLINE_PUBLIC_URL: urlWith('https', 'http')
    .refine((text) => !/[?#;]/.test(text), 'expected a URL without ?, # or ;, such as https://example.com/hookline')
    .transform((text) => text.replace(/\/+$/, ''))
    .optional()
    .describe('Where browsers reach Hookline, with any path; `http://HOST:PORT` without it.'),
  HOOKLINE_PRESET: presetNameSchema.default('combined').describe('The preset of new workspaces.'),
  HOOKLINE_POLICY: z
    .string()
    .transform(parseJson)
    .pipe(policyFieldsSchema)
    .default({})
    .describe('Policy fields, as JSON, for every workspace.'),
  HOOKLINE_ALLOWED_CIDRS: listOf(range)
    .optional()
    .describe('Non-public ranges that endpoints may use. A local trial of `start` allows loopback.'),
  HOOKLINE_PORTAL_ORIGINS: listOf(origin).default([]).describe('Origins that may frame the portal.'),
  HOOKLINE_EGRESS_PROXY_URL: serverUrl('http', 'https')
    .optional()
    .describe('An HTTP CONNECT proxy that every delivery goes through.'),
  HOOKLINE_EGRESS_NO_PROXY: listOf(directHost)
    .default([])
    .describe('Host names, suffixes and ranges that are reached without the proxy.'),
  HOOKLINE_SOURCE_IPS: listOf(sourceIp).default([]).describe('The addresses that `GET /api/v1/source-ips` publishes.'),
  HOOKLINE_AWS_PRINCIPAL_ARN: z
    .string()
    .regex(/^arn:aws[a-z-]*:iam::\d{12}:\S+$/, 'expected an ARN such as arn:aws:iam::123456789012:role/hookline')
    .optional()
    .describe("The workers' own AWS role or user, which the portal puts into a customer's trust policy."),
  AWS_REGION: z
    .string()
    .regex(/^[\w-]+$/, 'expected a region such as eu-west-1')
    .default('us-east-1')
    .describe("The region whose STS is asked for customers' roles."),
  AWS_ENDPOINT_URL: urlWith('https', 'http').optional().describe("The address of STS, if it is not that region's own."),
  AWS_ENDPOINT_URL_STS: urlWith('https', 'http').optional().describe('Wins over `AWS_ENDPOINT_URL`.'),
  HOOKLINE_STRICT_EVENT_TYPES: z
    .stringbool('expected true or false')
    .default(false)
    .describe('Refuse event types that are not in the catalogue.'),
  HOOKLINE_WORKER_CONCURRENCY: integer(1, 20_000).default(2048).describe('Requests in flight per worker.'),
  HOOKLINE_JANITOR_INTERVAL_SECONDS: integer(1, 86_400).default(10).describe('Each chore starts at least this often.'),
  HOOKLINE_METRICS_PORT: integer(0, 65535)
    .optional()
    .describe('Serves `/metrics`, `/healthz` and `/readyz` of this process, on `HOST`.'),
  OTEL_EXPORTER_OTLP_ENDPOINT: z
    .string()
    .optional()
    .describe('An OpenTelemetry collector, such as `http://collector:4318`. Without it, nothing is traced.'),
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: z
    .string()
    .optional()
    .describe('Wins over `OTEL_EXPORTER_OTLP_ENDPOINT`, and is the whole URL, with its path.'),
  OTEL_EXPORTER_OTLP_PROTOCOL: z.string().default('http/json').describe('`http/json` or `http/protobuf`.'),
  OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: z.string().optional().describe('Wins over `OTEL_EXPORTER_OTLP_PROTOCOL`.'),
  OTEL_SDK_DISABLED: z.string().optional().describe('With `true`, nothing is traced even if a collector is set.'),
  OTEL_TRACES_EXPORTER: z.string().default('otlp').describe('Unless it lists `otlp`, nothing is traced.'),
  SMTP_URL: serverUrl('smtp', 'smtps')
    .optional()
    .describe('The mail server. Without it, emails wait for up to 7 days.'),
  MAIL_FROM: z
    .string()
    .regex(/^[^\r\n]*@[^\r\n]*$/, 'expected an address, such as Hookline <hookline@example.com>')
    .default('Webhooks <webhooks@localhost>')
    .describe('The sender of mail.'),
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent']))
    .default('info')
    .describe('How much to log. Lines are JSON unless on a terminal.'),
});

export type Settings = z.output<typeof settingsSchema>;

/** A fault in how Hookline was set up. Its message is all that the operator needs, so no stack is shown. */
export class SetupError extends Error {}

const SERVER_URLS = ['DATABASE_URL', 'REDIS_URL'] as const;

/** For a message: the variable that a server's URL came from. */
export function urlSettingName(settings: Settings, name: (typeof SERVER_URLS)[number]): string {
  return settings[`HOOKLINE_${name}`] ? `HOOKLINE_${name}` : name;
}

const SERVICE_LINK =
  'Kubernetes has set this for a Service of the same name (service links); set it to a port number, or give the pod `enableServiceLinks: false`';

/** Messages never repeat a value: several of them hold passwords. */
export function parseSettings(env: Record<string, string | undefined>): Settings {
  // An empty variable means "not set", as Compose and shell templates leave them.
  const given = Object.entries(env).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : []));
  const values = Object.fromEntries(given) as Record<string, string>;
  // A URL that is overridden belongs to another application, and may be of any kind.
  const overridden = SERVER_URLS.filter((name) => values[`HOOKLINE_${name}`]);
  for (const name of overridden) delete values[name];
  const result = settingsSchema.safeParse(values);
  if (result.success) {
    for (const name of overridden) result.data[name] = result.data[`HOOKLINE_${name}`];
    return result.data;
  }
  const faults = result.error.issues.map(({ path, message }) => {
    const name = path.join('.');
    return `${name}: ${name.endsWith('_PORT') && values[name]?.startsWith('tcp://') ? SERVICE_LINK : message}`;
  });
  throw new SetupError([...new Set(faults)].join('\n'));
}

export function requireSetting<Name extends keyof Settings>(
  settings: Settings,
  name: Name,
): NonNullable<Settings[Name]> {
  const value = settings[name];
  if (value === undefined) throw new SetupError(`${name} is not set. ${settingsSchema.shape[name].description}`);
  return value;
}

export function httpUrl(host: string, port: number): string {
  return `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function publicUrl(settings: Settings): string {
  return settings.HOOKLINE_PUBLIC_URL ?? httpUrl(settings.HOST, settings.PORT);
}

/** The path under which a proxy serves Hookline, such as `/hookline`. Empty at the root. */
export function publicPath({ HOOKLINE_PUBLIC_URL: url }: Settings): string {
  return url ? new URL(url).pathname.replace(/\/$/, '') : '';
}

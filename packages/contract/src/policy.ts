import { z } from 'zod';
import { LIMITS, OPERATOR_KEY_PREFIX } from './limits.ts';
import { destinationTypeName } from './schemas/destinations.ts';
import { brandName, text, typePattern } from './schemas/fields.ts';
import { BUILT_IN_FORMAT_NAMES, formatSchema } from './schemas/formats.ts';

const HOUR = 3600;
const DAY = 24 * HOUR;
const seconds = z.int().min(1).max(LIMITS.durationSeconds);

export const presetNameSchema = z.enum(['combined', 'split', 'standard']);

/** A link in a page or an email, where a scheme such as `javascript:` would run. */
const link = (schemes: RegExp, expected: string): z.ZodString =>
  text(1, 2048).refine((url) => schemes.test(url) && !/[\s\p{Cc}]/u.test(url) && URL.canParse(url), expected);

const portalSchema = z.strictObject({
  title: text(1, 100).optional().describe('The name that customers know you by.'),
  logo_url: link(/^https?:\/\//i, 'expected a URL that starts with https:// or http://').optional(),
  accent_color: z
    .string()
    .regex(/^#(?:[0-9A-Fa-f]{3}){1,2}$/, 'expected a colour such as #1a56c4')
    .optional(),
  support_url: link(
    /^(?:https?:\/\/|mailto:.)/i,
    'expected a URL that starts with https://, http:// or mailto:',
  ).optional(),
});

export const policySchema = z.strictObject({
  format: formatSchema.describe('The wire format of new endpoints.'),
  formats: z
    .array(formatSchema)
    .max(100)
    .describe("The formats that the workspace's own keys may choose, beside `format`."),
  retry_schedule: z.array(seconds).max(100).describe('Waits between attempts, in seconds; `[]` is one attempt.'),
  delivery_retention_seconds: seconds.describe('How long a delivery is kept after it ended.'),
  disable_after_seconds: seconds
    .nullable()
    .describe('An endpoint is disabled after it has failed for this long, or never if this is null.'),
  disable_on_410: z.boolean().describe('Whether an endpoint that answers 410 is disabled.'),
  brand: brandName.describe('The name in the headers of new endpoints, as in `<brand>-Signature`.'),
  portal: portalSchema.describe(
    'Your `title`, `logo_url`, `accent_color` and `support_url`, for the portal, the guide and emails.',
  ),
  guide_introduction: text(0, 16_384).describe('Markdown that opens the guide. HTML in it is shown as text.'),
  key_prefix: z
    .string()
    .regex(/^[\w.-]{0,64}$/, 'expected up to 64 letters, digits, "_", "." or "-"')
    .refine((prefix) => !prefix.startsWith(OPERATOR_KEY_PREFIX), 'expected another start than that of operator keys')
    .describe("What the workspace's new keys and portal tokens start with."),
  secret_prefix: z
    .string()
    .regex(/^[\x21-\x7e]{0,64}$/, 'expected up to 64 printable ASCII characters, with no spaces')
    .describe('What new secrets start with, if their format uses them as text.'),
  endpoint_templates: z.boolean().describe("Whether the workspace's own keys may give an endpoint a `template`."),
  example_tests: z
    .boolean()
    .describe("Whether a test may send an event type's example. It is meant for test workspaces."),
  destinations: z.array(destinationTypeName).max(20).describe('The types of queue and bucket that an endpoint may be.'),
  timeout_seconds: z.int().min(1).max(30).describe('How long an attempt may take.'),
  rotation_overlap_seconds: seconds.describe('How long a replaced secret goes on signing.'),
  max_endpoints: z.int().min(0).max(100_000).describe('How many endpoints the workspace may have.'),
  alert_after_failures: z
    .int()
    .min(1)
    .max(1_000_000)
    .nullable()
    .describe('How many deliveries must fail before an alert is sent. With null, none is sent.'),
  alert_window_seconds: seconds.describe(
    'The time over which failed deliveries are counted. It has one alert at most.',
  ),
  event_retention_seconds: seconds.describe('How long an event stays in the feed.'),
  reconcile_events: z.array(typePattern).max(1000).describe('Types that are sent anew after failing for good.'),
  reconcile_after_seconds: seconds.describe(
    'The wait before a failed event is first reconciled. It doubles each round.',
  ),
  reconcile_max_rounds: z.int().min(0).max(100).describe('How many times at most an event is reconciled.'),
});

export const policyFieldsSchema = policySchema.partial();

export type Policy = z.infer<typeof policySchema>;
export type PolicyFields = z.infer<typeof policyFieldsSchema>;
export type PresetName = z.infer<typeof presetNameSchema>;

const COMMON = {
  brand: 'Hookline',
  formats: [...BUILT_IN_FORMAT_NAMES],
  portal: {},
  guide_introduction: '',
  key_prefix: 'hl_',
  secret_prefix: 'whsec_',
  endpoint_templates: false,
  example_tests: false,
  destinations: [],
  timeout_seconds: 10,
  rotation_overlap_seconds: DAY,
  max_endpoints: 20,
  alert_after_failures: 5,
  alert_window_seconds: 7 * DAY,
  event_retention_seconds: 90 * DAY,
  reconcile_events: [],
  reconcile_after_seconds: HOUR,
  reconcile_max_rounds: 8,
} satisfies PolicyFields;

export const PRESETS: Record<PresetName, Policy> = {
  combined: {
    format: 'combined',
    retry_schedule: [60, 300, 1800, 7200, 18_000, 28_800, 28_800],
    delivery_retention_seconds: 7 * DAY,
    disable_after_seconds: 3 * DAY,
    disable_on_410: false,
    ...COMMON,
  },
  split: {
    format: 'split',
    retry_schedule: [60, 120, 240, 480],
    delivery_retention_seconds: 90 * DAY,
    disable_after_seconds: null,
    disable_on_410: false,
    ...COMMON,
  },
  standard: {
    format: 'standard',
    retry_schedule: [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400],
    delivery_retention_seconds: 90 * DAY,
    disable_after_seconds: 5 * DAY,
    disable_on_410: true,
    ...COMMON,
  },
};

/** Whether the operator shows customers a name of its own, and so none of ours. */
export const isBranded = ({ brand }: Policy): boolean => brand !== COMMON.brand;

export function resolvePolicy(preset: PresetName, operatorFields: PolicyFields, ownFields: PolicyFields): Policy {
  return { ...PRESETS[preset], ...operatorFields, ...ownFields };
}

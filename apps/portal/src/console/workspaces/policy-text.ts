import type { Policy } from '@hookline/client';
import { exactDuration, parseDuration, parseDurations } from '../../text/durations.ts';
import { splitNames } from '../../text/lists.ts';

/** How one kind of value is written in the form. Ranges are the API's to check. */
interface Notation<Value> {
  show(value: Value): string;
  read(text: string): Value;
}

const duration: Notation<number> = { show: exactDuration, read: parseDuration };
const word: Notation<string> = { show: String, read: String };
const names: Notation<string[]> = { show: (list) => list.join(', '), read: splitNames };

const durations: Notation<number[]> = {
  show: (list) => list.map(exactDuration).join(', '),
  read: (text) =>
    text
      .split(',')
      .filter((wait) => wait.trim() !== '')
      .flatMap(parseDurations),
};

const count: Notation<number> = {
  show: String,
  read(text) {
    if (!/^\d+$/.test(text)) throw new Error(`expected a whole number, not "${text}"`);
    return Number(text);
  },
};

function oneOf<Value>(choices: Record<string, Value>): Notation<Value> {
  const entries = Object.entries(choices);
  return {
    show: (value) => entries.find((entry) => entry[1] === value)?.[0] ?? '',
    read(text) {
      const found = entries.find((entry) => entry[0] === text.toLowerCase());
      if (!found) throw new Error(`expected ${Object.keys(choices).join(' or ')}, not "${text}"`);
      return found[1];
    },
  };
}

/** An empty field means "inherit", so an empty value needs a word. */
function orWord<Value>(name: string, empty: Value, notation: Notation<NonNullable<Value>>): Notation<Value> {
  return {
    show: (value) => (value === null ? '' : notation.show(value as NonNullable<Value>)) || name,
    read(text) {
      if (/^[\s,]*$/.test(text)) throw new Error(`Type a value, or "${name}"`);
      return text.toLowerCase() === name ? empty : notation.read(text);
    },
  };
}

export interface PolicyField<Value = unknown> {
  label: string;
  hint: string;
  notation: Notation<Value>;
  /** It may have several lines. */
  isLong?: true;
}

/** `portal` has fields of its own, in `branding.ts`. */
type TextField = Exclude<keyof Policy, 'portal'>;

// prettier-ignore
const FIELDS: { [Name in TextField]: PolicyField<Policy[Name]> } = {
  retry_schedule: { label: 'Retry schedule', hint: 'The waits between attempts, or "none".', notation: orWord<number[]>('none', [], durations) },
  timeout_seconds: { label: 'Timeout', hint: 'For each attempt; 30s at most.', notation: duration },
  max_endpoints: { label: 'Most endpoints', hint: 'How many the workspace may have.', notation: count },
  format: { label: 'Format', hint: 'Of new endpoints: combined, split, standard, or any other by name.', notation: { show: String, read: (text) => text.toLowerCase() } },
  formats: { label: 'Other formats', hint: 'Those that its keys may choose, or "none".', notation: orWord<string[]>('none', [], names) },
  brand: { label: 'Brand', hint: "In new endpoints' header names.", notation: word },
  key_prefix: { label: 'Key prefix', hint: 'Of new keys, or "none".', notation: orWord<string>('none', '', word) },
  secret_prefix: { label: 'Secret prefix', hint: 'Of new secrets, or "none".', notation: orWord<string>('none', '', word) },
  endpoint_templates: { label: 'Own templates', hint: 'Whether its keys may set them: "yes" or "no".', notation: oneOf({ yes: true, no: false }) },
  destinations: { label: 'Queues and buckets', hint: 'Of sqs, s3, eventbridge, rabbitmq and kafka, or "none".', notation: orWord<string[]>('none', [], { ...names, read: (text) => splitNames(text.toLowerCase()) }) as Notation<Policy['destinations']> },
  example_tests: { label: 'Tests with examples', hint: 'For test workspaces: "yes" or "no".', notation: oneOf({ yes: true, no: false }) },
  rotation_overlap_seconds: { label: 'Rotation overlap', hint: 'How long a replaced secret goes on signing.', notation: duration },
  alert_after_failures: { label: 'Alert after', hint: 'This many failed deliveries, or "never".', notation: orWord<number | null>('never', null, count) },
  alert_window_seconds: { label: 'Alert window', hint: 'In which they are counted.', notation: duration },
  disable_after_seconds: { label: 'Disable after', hint: 'Failing for this long, or "never".', notation: orWord<number | null>('never', null, duration) },
  disable_on_410: { label: 'Disable on 410 Gone', hint: '"yes" or "no".', notation: oneOf({ yes: true, no: false }) },
  delivery_retention_seconds: { label: 'Keep deliveries', hint: 'Counted from their end.', notation: duration },
  event_retention_seconds: { label: 'Keep events', hint: 'How long they stay in the feed.', notation: duration },
  reconcile_events: { label: 'Reconcile types', hint: 'Sent anew after failing for good, or "none".', notation: orWord<string[]>('none', [], names) },
  reconcile_after_seconds: { label: 'Reconcile after', hint: 'The first wait. It doubles each round.', notation: duration },
  reconcile_max_rounds: { label: 'Reconcile rounds', hint: 'How many there are at most.', notation: count },
  guide_introduction: { label: "The guide's introduction", hint: 'Markdown, or "none".', notation: orWord<string>('none', '', word), isLong: true },
};

export const POLICY_FIELDS = Object.entries(FIELDS) as [TextField, PolicyField][];

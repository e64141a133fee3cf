// The manual that an operator hands to its customers. It is written once, as Markdown, and must never name Hookline or a setting.
import type { Sliced } from '@hookline/runtime';
import { mapInSlices } from '../reference/documents.ts';
import { prose, text, type Block, type Section } from './markdown.ts';
import { providerOf, type Reader } from './reader.ts';
import { callingTheApi } from './sections/calling-the-api.ts';
import { deduping } from './sections/deduping.ts';
import { deliveries } from './sections/deliveries.ts';
import { destinations } from './sections/destinations.ts';
import { disabling } from './sections/disabling.ts';
import { eventTypes } from './sections/event-types.ts';
import { feed } from './sections/feed.ts';
import { gettingStarted } from './sections/getting-started.ts';
import { payloadVersions } from './sections/payload-versions.ts';
import { recovering } from './sections/recovering.ts';
import { retries } from './sections/retries.ts';
import { rotation } from './sections/rotation.ts';
import { sourceAddresses } from './sections/source-addresses.ts';
import { verifying } from './sections/verifying.ts';

/** In order. One that gives nothing does not apply to the reader. */
const SECTIONS: ((reader: Reader) => Section | undefined)[] = [
  gettingStarted,
  deliveries,
  verifying,
  deduping,
  retries,
  disabling,
  recovering,
  feed,
  rotation,
  sourceAddresses,
  destinations,
  callingTheApi,
  payloadVersions,
  eventTypes,
];

export interface Guide {
  title: string;
  /** Markdown. */
  opening: string;
  sections: { title: string; blocks: Block[] }[];
}

export function* writeGuide(reader: Reader): Sliced<Guide> {
  const provider = providerOf(reader);
  const usual = `${text(provider)} tells your server when something happens, by sending a signed request to a URL of your choice.`;
  const sections: Guide['sections'] = [];
  for (const { title, blocks } of (yield* mapInSlices(SECTIONS, (write) => write(reader) ?? [])).flat()) {
    const made = yield* mapInSlices(blocks, (block) => block || []);
    sections.push({ title, blocks: made.flat() });
  }
  return {
    title: /webhooks/i.test(provider) ? provider : `${provider} webhooks`,
    opening: prose(reader.policy.guide_introduction) || usual,
    sections,
  };
}

export function sectionsAsMarkdown(sections: Guide['sections']): string {
  const flat = (block: Block): string[] =>
    typeof block === 'string' ? [block] : block.tabs.flatMap(({ label, body }) => [`### ${label}`, body]);
  return `${sections.flatMap(({ title, blocks }) => [`## ${title}`, ...blocks.flatMap(flat)]).join('\n\n')}\n`;
}

export const guideAsMarkdown = ({ title, opening, sections }: Guide): string =>
  `# ${text(title)}\n\n${opening}\n\n${sectionsAsMarkdown(sections)}`;

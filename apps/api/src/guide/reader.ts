import type { Policy } from '@hookline/contract';
import type { EventTypeRow } from '@hookline/db/reads';
import type { CompiledFormat } from '@hookline/signing/formats';

/** All that the guide is made from. */
export interface Reader {
  policy: Policy;
  /** The policy's. */
  format: CompiledFormat;
  /** A workspace's, or else that of a new one. */
  payloadVersion: string;
  /** Those that the reader may see, in the shapes of that version. */
  types: EventTypeRow[];
  sourceIps: string[];
  awsPrincipalArn: string | null;
  /** With no slash at its end. */
  publicUrl: string;
}

export const providerOf = ({ policy }: Reader): string => (policy.portal.title ?? policy.brand).replace(/\s+/g, ' ');

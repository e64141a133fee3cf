import type { ReactNode } from 'react';
import { Json } from '../../components/Json.tsx';
import { Notice } from '../../components/Notice.tsx';
import { HIDDEN_PAYLOAD } from '../../text/rights.ts';

interface PayloadProps {
  label: string;
  json: string | null;
  /** Says why `json` is null. */
  absent: string;
  redacted: boolean | undefined;
}

export function Payload({ label, json, absent, redacted }: PayloadProps): ReactNode {
  if (json !== null && !redacted) return <Json label={label} text={json} />;
  return (
    <Notice tone="neutral">
      <p>{redacted ? HIDDEN_PAYLOAD : absent}</p>
    </Notice>
  );
}

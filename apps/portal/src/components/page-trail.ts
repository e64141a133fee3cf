import { useLocation, useSearchParams } from 'react-router';

/** Cursors only lead forward, so the way back is kept in the history entry. */
export interface Trail {
  /** The cursors of the pages before this one. That of the first page is empty. */
  earlier: string[];
  /** The cursor by which Next came here, before any empty pages were skipped. */
  asked?: string;
  /** A cursor that has turned out to lead to nothing. */
  end?: string;
}

/** For an address that was pasted, back is the first page. */
export function useTrail(): Trail {
  const hasCursor = useSearchParams()[0].has('cursor');
  return (useLocation().state as Trail | null) ?? { earlier: hasCursor ? [''] : [] };
}

/** The present address with another cursor. */
export function withCursor(search: string, cursor: string | null | undefined): string {
  const params = new URLSearchParams(search);
  if (cursor) params.set('cursor', cursor);
  else params.delete('cursor');
  return `?${params}`;
}

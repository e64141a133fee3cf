import type { Page } from '@hookline/client';
import type { ReactNode } from 'react';
import { useLocation, useNavigate, useSearchParams } from 'react-router';
import { useTrail, withCursor, type Trail } from './page-trail.ts';

export const PAGE_SIZE = 20;

/** The page that the address names, as the API takes it. */
export function usePageQuery(limit = PAGE_SIZE): { limit: number; cursor: string | undefined } {
  return { limit, cursor: useSearchParams()[0].get('cursor') ?? undefined };
}

export function Pager({ page }: { page: Page<unknown> }): ReactNode {
  const navigate = useNavigate();
  const { search } = useLocation();
  const { earlier, end } = useTrail();
  const { cursor = '' } = usePageQuery();
  if (earlier.length === 0 && !page.has_more) return null;

  const go = (target: string | undefined, state: Trail): void => void navigate(withCursor(search, target), { state });
  const next = page.next_cursor ?? '';
  // The page before stays in view while this one loads.
  const isLoading = next === cursor;
  return (
    <div className="pager row">
      <span role="status" className="muted">
        {next === end && 'There are no more.'}
      </span>
      <button
        type="button"
        disabled={earlier.length === 0}
        onClick={() => go(earlier.at(-1), { earlier: earlier.slice(0, -1) })}
      >
        Previous
      </button>
      <button
        type="button"
        disabled={!page.has_more || next === end}
        onClick={() => isLoading || go(next, { earlier: [...earlier, cursor], asked: next })}
      >
        Next
      </button>
    </div>
  );
}

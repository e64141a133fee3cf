import type { Page } from '@hookline/client';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Navigate, useLocation } from 'react-router';
import { Loaded, Skeleton } from './Loaded.tsx';
import { useTrail, withCursor, type Trail } from './page-trail.ts';

interface LoadedPageProps<Item> {
  query: UseQueryResult<Page<Item>>;
  children: (page: Page<Item>) => ReactNode;
}

/**
 * The API looks at only so many rows for a page, so an empty one need not be the last, and `has_more` may lead to
 * nothing. The next page takes an empty one's place. If there is none, the page that Next was pressed on does.
 */
export function LoadedPage<Item>({ query, children }: LoadedPageProps<Item>): ReactNode {
  const { search } = useLocation();
  const trail = useTrail();
  return (
    <Loaded query={query}>
      {(page) => {
        if (page.data.length > 0 || (!page.has_more && !trail.asked)) return children(page);
        const [cursor, state]: [string | null | undefined, Trail] = page.has_more
          ? [page.next_cursor, trail]
          : [trail.earlier.at(-1), { earlier: trail.earlier.slice(0, -1), end: trail.asked }];
        return (
          <>
            <Skeleton />
            {!query.isPlaceholderData && (
              <Navigate key={cursor} to={withCursor(search, cursor)} state={state} replace />
            )}
          </>
        );
      }}
    </Loaded>
  );
}

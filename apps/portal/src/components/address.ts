import { useEffect } from 'react';
import { useLocation, useSearchParams, type Location } from 'react-router';

/** Filters live in the address, so that they survive a reload. Changing one goes back to the first page. */
export function useFilters<Name extends string>(
  ...names: Name[]
): [Partial<Record<Name, string>>, (changes: Partial<Record<Name, string>>) => void] {
  const [params, setParams] = useSearchParams();
  const values = names.flatMap((name) => (params.get(name) ? [[name, params.get(name)]] : []));
  const change = (changes: Partial<Record<Name, string>>): void => {
    // From the address itself: `params` lags behind when two filters change at once.
    const next = new URLSearchParams(location.search);
    next.delete('cursor');
    for (const [name, value] of Object.entries<string | undefined>(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    setParams(next, { replace: true });
  };
  return [Object.fromEntries(values) as Partial<Record<Name, string>>, change];
}

const lastVisits = new Map<string, { to: string; state: unknown }>();

export function useRememberedFilters(): void {
  const { pathname, search, state } = useLocation() as Location<unknown>;
  useEffect(() => void lastVisits.set(pathname, { to: pathname + search, state }), [pathname, search, state]);
}

/** A link to a page as it was left, with its filters and its way back through a list. */
export function asLeft(path: string): { to: string; state?: unknown } {
  return lastVisits.get(path) ?? { to: path };
}

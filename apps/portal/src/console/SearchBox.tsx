import { useQueryClient } from '@tanstack/react-query';
import type { ReactNode, SubmitEvent } from 'react';
import { useMatch, useNavigate, useSearchParams } from 'react-router';
import { Entries } from '../components/entries.ts';

export function SearchBox(): ReactNode {
  const navigate = useNavigate();
  const queries = useQueryClient();
  const [params] = useSearchParams();
  const current = (useMatch('/search') && params.get('q')) ?? '';
  const search = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const q = new Entries(new FormData(event.currentTarget)).text('q');
    // The same search again has the same address, and is made to see what has changed.
    if (q === current) void queries.invalidateQueries();
    else if (q) void navigate(`/search?${new URLSearchParams({ q }).toString()}`);
  };
  return (
    <form role="search" className="search-box" onSubmit={search}>
      <input
        key={current}
        name="q"
        type="search"
        aria-label="Find a webhook"
        placeholder="Any ID or idempotency key"
        autoComplete="off"
        spellCheck={false}
        defaultValue={current}
      />
    </form>
  );
}

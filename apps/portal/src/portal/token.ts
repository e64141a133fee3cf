import { useSyncExternalStore } from 'react';

const STORAGE_KEY = 'webhook-portal-token';

let token: string | null = null;

/** Moves a link's token out of the address, and into storage that lasts as long as the tab. */
function readToken(): string | null {
  const fresh = new URLSearchParams(location.hash.slice(1)).get('token');
  if (fresh) {
    token = fresh;
    history.replaceState(history.state, '', location.pathname + location.search);
  }
  try {
    if (fresh) sessionStorage.setItem(STORAGE_KEY, fresh);
    token ??= sessionStorage.getItem(STORAGE_KEY);
  } catch {
    // A frame on another site may be denied storage. The token then lasts until the frame is loaded again.
  }
  return token;
}

function onNewLink(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

export function useToken(): string | null {
  return useSyncExternalStore(onNewLink, readToken);
}

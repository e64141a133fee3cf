import { useEffect, useRef, type RefObject } from 'react';
import { NavigationType, useLocation, useNavigationType } from 'react-router';

const ANCHOR = '#log';

/** From an endpoint's page, to its log with that filter. */
export const logLink = (status: 'missing' | 'pending'): string => `?status=${status}${ANCHOR}`;

/** Brings the log into view after such a link. It waits for the rows, without which the page is too short to scroll. */
export function useLogAnchor(isLoaded: boolean): RefObject<HTMLElement | null> {
  const card = useRef<HTMLElement>(null);
  const { hash, key } = useLocation();
  const isFollowed = useNavigationType() === NavigationType.Push && hash === ANCHOR;
  useEffect(() => {
    if (isFollowed && isLoaded) card.current?.scrollIntoView();
  }, [isFollowed, key, isLoaded]);
  return card;
}

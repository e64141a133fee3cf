/**
 * The second click of a double click may land on whatever the first one brought up: the next delivery's Redeliver, a
 * dialog's confirmation, or the Done below a new secret. So no button takes it, but for those that turn pages.
 */
export function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest('button:not(.pager *)')) return;
  event.preventDefault();
  event.stopPropagation();
}

/** A key that is held repeats, and would go on to press whatever gets the focus next. */
export function ignoreHeldEnter(event: KeyboardEvent): void {
  if (event.key === 'Enter' && event.repeat && !(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
}

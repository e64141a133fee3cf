import type { Context } from '@hookline/core';
import { showUrl } from '@hookline/core/endpoints';
import type { Caller } from '../auth/caller.ts';

export interface Viewer {
  context: Context;
  caller: Pick<Caller, 'scopes'>;
}

/** A query often holds a token, with which anyone could call the receiver. So only who may change the URL sees it. */
export function shownUrl({ context, caller }: Viewer, endpointId: string, stored: string): string {
  return showUrl(context.keyring, endpointId, stored, caller.scopes.includes('write'));
}

export function withShownUrl<Row extends { endpoint_id: string; url: string }>(viewer: Viewer, row: Row): Row {
  return { ...row, url: shownUrl(viewer, row.endpoint_id, row.url) };
}

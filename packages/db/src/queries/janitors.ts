import { statement } from '../statement.ts';

/** Signs of life go by the database's clock, which all processes share. */
export const JANITOR_IS_ALIVE = "seen_at > now() - interval '10 seconds'";

export const listJanitors = statement<object>(`SELECT FROM janitors WHERE ${JANITOR_IS_ALIVE}`);

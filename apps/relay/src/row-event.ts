import { isUtf8 } from 'node:buffer';
import { invalid, LIMITS, publishSchema, rawEntries, RawJson, validate, type NewEvent } from '@hookline/contract';
import { SHORT_COLUMN_LENGTH, type Row } from './outbox.ts';

type TextColumn = { [Name in keyof Row]-?: Buffer extends Row[Name] ? Name : never }[keyof Row];

const EXAMPLES = { data: '{"amount": "49.00"}', data_before: '{"2027-03-01": {"amount": "49.00"}}' };

function textOf(row: Row, column: TextColumn): string | null {
  const bytes = row[column];
  if (bytes === null) return null;
  // A value that was cut may end in half a character, and is refused for its length.
  const wasCut = !(column in EXAMPLES) && bytes.length >= SHORT_COLUMN_LENGTH;
  if (!wasCut && !isUtf8(bytes)) throw invalid(column, 'not valid UTF-8; write it again in that encoding');
  return bytes.toString();
}

/** The text is spliced into a request, so it must be exactly one JSON value. A message never quotes it. */
function jsonOf(row: Row, column: keyof typeof EXAMPLES, bytes: number): RawJson {
  const text = textOf(row, column)?.trim();
  if (text === undefined)
    throw invalid(column, `${bytes} bytes; ${LIMITS.dataBytes} (1 MiB) are allowed. Send a link to what is large`);
  try {
    JSON.parse(text);
  } catch (error) {
    const position = /at position (\d+)/.exec((error as Error).message)?.[1];
    const place = position === undefined ? '' : ` at character ${Number(position) + 1}`;
    throw invalid(column, `not valid JSON${place}; set it to one JSON value, such as '${EXAMPLES[column]}'`);
  }
  return new RawJson(text);
}

function payloadsOf(row: Row): Pick<NewEvent, 'data' | 'data_before'> {
  if (row.bytes === null) throw invalid('data', "is NULL; set it to JSON text, such as '{}'");
  const data = jsonOf(row, 'data', row.bytes);
  if (row.bytes_before === null) return { data };
  return { data, data_before: rawEntries(jsonOf(row, 'data_before', row.bytes + row.bytes_before)) };
}

/** Throws an `ApiError` that names the column at fault. */
export function eventOf(row: Row): NewEvent {
  if (row.unreadable) throw invalid('row', `${row.unreadable}; write its text again`);
  const [workspace_id, type] = [textOf(row, 'workspace_id'), textOf(row, 'type')];
  const [resource_id, ordering_key] = [textOf(row, 'resource_id'), textOf(row, 'ordering_key')];
  const idempotency_key = textOf(row, 'idempotency_key') ?? row.default_key;
  if (workspace_id === null) throw invalid('workspace_id', "is NULL; set it to the workspace's id");
  if (type === null) throw invalid('type', 'is NULL; set it to an event type, such as invoice.paid');
  if (idempotency_key === null) throw invalid('default_key', 'is NULL; leave this column to its default');
  const fields = { workspace_id, type, idempotency_key, resource_id, ordering_key, data: null };
  return { ...validate(publishSchema, fields, 'row'), ...payloadsOf(row) };
}

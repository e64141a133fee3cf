import type { Delivery } from '@hookline/client';
import type { Command } from 'commander';
import { connectToWorkspace } from '../connection.ts';
import { printList, type Columns } from '../terminal/table.ts';
import { defineApiCommand, type ApiOptions } from './define.ts';

const COLUMNS: Columns<Delivery> = {
  DELIVERY: (each) => each.id,
  ENDPOINT: (each) => each.endpoint_id,
  TYPE: (each) => each.event_type,
  STATUS: (each) => each.status,
  'WAITING FOR': (each) => each.waiting_for,
};

async function send(id: string, eventId: string, options: ApiOptions): Promise<void> {
  const { client } = await connectToWorkspace(options);
  const delivery = await client.request('POST /webhook-endpoints/{id}/events/{eventId}/send', {
    params: { id, eventId },
    idempotencyKey: crypto.randomUUID(),
  });
  printList([delivery], COLUMNS, options, '');
}

export function addSendCommand(program: Command): void {
  defineApiCommand(program, 'send', 'send one event to an endpoint now, even if it has arrived before', [
    'hookline send "$ENDPOINT_ID" "$EVENT_ID"',
  ])
    .argument('<endpoint>', "an endpoint's id")
    .argument('<event>', "an event's id")
    .action(send);
}

import { ApiError, invalid, TEST_EVENT_TYPE } from '@hookline/contract';
import { requireEndpoint } from '@hookline/core/endpoints';
import { isSeenBy, loadEventTypes, typeAt } from '@hookline/db/reads';
import type { Call } from '../handler.ts';

/** What a test sends in place of `webhook.test`. A signed example of a real type could move money, so the policy must allow it. */
export async function exampleToSend({
  context,
  workspace,
  params,
  body,
}: Call<'sendTest'>): Promise<{ type: string; data: string } | undefined> {
  const { event_type: type = TEST_EVENT_TYPE } = body;
  if (type === TEST_EVENT_TYPE) return undefined;
  if (!workspace.inForce.example_tests) {
    throw new ApiError(
      'VALIDATION_FAILED',
      `event_type: this workspace can send only ${TEST_EVENT_TYPE} as a test. Leave the field out.`,
      'event_type',
      'A test workspace can have example_tests in its policy.',
    );
  }
  const row = await loadEventTypes.first(context.db, { names: [type] });
  if (!row || !isSeenBy(row, workspace.id))
    throw invalid('event_type', `there is no event type "${type}"; choose one of GET /event-types`);
  const endpoint = await requireEndpoint(context.db, workspace.key, params.id);
  const { example } = typeAt(row, endpoint.payloadVersion ?? workspace.payloadVersion);
  if (example === null)
    throw invalid(
      'event_type',
      `${type} has no example in this endpoint's payload version; choose a type that has one`,
    );
  return { type, data: example };
}

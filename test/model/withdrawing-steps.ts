// The steps that cancel or erase events.
import { boundsOfMissing } from './books.ts';
import { Broken } from './promises.ts';
import { endpointOf, fromNewest, hasEvents, iso, rangeOf } from './step-fields.ts';
import { cancel, erase, eventsIn } from './withdrawals.ts';
import { expectStatus } from './world.ts';

function noteWithdrawal(model, path, { id, status }) {
  if (status !== 'done') model.withdrawals.push(`${path}/${id}`);
  for (const endpoint of model.endpoints) endpoint.changed = true;
}

export const WITHDRAWING_STEPS = {
  /** Of the endpoint `to`, or of the workspace, or `everywhere`. */
  cancel: {
    applies: hasEvents,
    followsAnswers: true,
    async run(model, world, step) {
      const endpoint = endpointOf(model, step);
      const scope = { ...rangeOf(model, step), endpoint, erase: !endpoint && step.erase };
      const caller = step.everywhere && !endpoint ? world.operator : world.admin;
      const body = {
        endpoint_id: endpoint?.id,
        events: scope.events ?? ['*'],
        since: iso(scope.since),
        until: iso(scope.until),
        erase: scope.erase,
      };
      const covered = eventsIn(model, scope).flatMap(({ number }) =>
        (endpoint ? [endpoint] : model.endpoints).map(({ debts }) => debts[number]),
      );
      const { least, most } = boundsOfMissing(model, covered);
      const { missing } = await expectStatus(200, caller.post('/cancellations', { ...body, dry_run: true }));
      if (!(missing >= least && missing <= most))
        throw new Broken('forgotten', `a dry run counts ${missing} missing, not from ${least} to ${most}`);
      const mayRefuse = scope.since === undefined && most > 0;
      const statuses = mayRefuse ? (least > 0 ? [422] : [202, 422]) : [202];
      const cancellation = await expectStatus(statuses, caller.post('/cancellations', body));
      if (cancellation.error) return world.note('it is refused');
      cancel(model, scope);
      noteWithdrawal(model, '/cancellations', cancellation);
    },
  },

  eraseResource: {
    applies: hasEvents,
    async run(model, world, { resource }) {
      const erasure = await expectStatus(202, world.admin.post('/erasures', { resource_id: resource }));
      const events = model.events.filter((event) => event.resource === resource);
      erase(model, events);
      noteWithdrawal(model, '/erasures', erasure);
    },
  },

  eraseEvent: {
    applies: hasEvents,
    async run(model, world, step) {
      const event = fromNewest(model.events, step.event);
      world.note(`it is event ${event.number}`);
      await expectStatus(event.purged ? 404 : 204, world.admin.delete(`/events/${event.id}/data`));
      erase(model, [event]);
      for (const endpoint of model.endpoints) endpoint.changed = true;
    },
  },
};

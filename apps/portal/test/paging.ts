import { addFailedDeliveries } from '../../../test/support/long-log.ts';
import { button, expectAccessible, field, link, rows, text } from './browser.ts';

/** The portal's lists. These tests share the system and the browser of `portal.test.ts`. */
export function testPaging(system, openEndpoint) {
  test('the log is filtered and paged by the address', async () => {
    const { workspace, endpoint, page } = await openEndpoint(({ json }) => (json.data.n < 2 ? 500 : 200), {
      retry_schedule: [],
    });
    await workspace.publishMany(23, (n) => ({ type: n % 2 ? 'invoice.paid' : 'invoice.voided' }));
    await workspace.ended(endpoint, 23);
    await page.reload();
    await rows(page, 'Deliveries', 20);
    await text(page, '91.3%');
    await expectAccessible(page);

    await button(page, 'Next').click();
    await rows(page, 'Deliveries', 3);
    await page.reload();
    await rows(page, 'Deliveries', 3);
    await button(page, 'Previous').click();
    await rows(page, 'Deliveries', 20);

    await page.getByRole('combobox', { name: 'Status' }).selectOption('failed');
    await rows(page, 'Deliveries', 2);
    await field(page, 'Event type').fill('invoice.paid ');
    await rows(page, 'Deliveries', 1);
    await page.reload();
    expect((await rows(page, 'Deliveries', 1))[0]).toMatch(/Failed\s+invoice\.paid\s+evt_\w+\s+HTTP 500/);

    await field(page, 'Before: day').fill('2020-01-01');
    await text(page, 'No delivery matches');
    expect(new URL(page.url()).searchParams.get('until')).toBe('2019-12-31T18:15:00.000Z');
    await field(page, 'Before: time').fill('12:00');
    expect(new URL(page.url()).searchParams.get('until')).toBe('2020-01-01T06:15:00.000Z');
    await button(page, 'Clear').click();
    await rows(page, 'Deliveries', 20);
    expect(await field(page, 'Before: day').inputValue()).toBe('');
  });

  test('a filter on a long log reads on past the pages that have no match', async () => {
    const { endpoint, page } = await openEndpoint(200);
    await addFailedDeliveries(system, endpoint, 13_000, [1, 2, 4500]);
    await field(page, 'Event type').fill('rare');
    expect((await rows(page, 'Deliveries', 1))[0]).toContain('rare');
    await button(page, 'Next').click();
    await rows(page, 'Deliveries', 2);
    await field(page, 'Event type').fill('unknown');
    await text(page, 'No delivery matches');
    expect(await button(page, 'Previous').count()).toBe(0);
  });

  test('Next stays on the last matches of a long log', async () => {
    const { endpoint, page } = await openEndpoint(200);
    await addFailedDeliveries(system, endpoint, 13_000, [4500]);
    await field(page, 'Event type').fill('rare');
    expect((await rows(page, 'Deliveries', 1))[0]).toContain('rare');
    expect(await button(page, 'Previous').isDisabled()).toBe(true);
    await button(page, 'Next').click();
    await text(page, 'There are no more.');
    expect((await rows(page, 'Deliveries', 1))[0]).toContain('rare');
    expect(await button(page, 'Next').isDisabled()).toBe(true);
  });

  test("Previous leads one page back after an event's own link back to the list", async () => {
    const { workspace, page } = await openEndpoint(200, {}, { events: ['none'] });
    await workspace.publishMany(41, (n) => ({ type: `type.${n}` }));
    await link(page, 'Events').click();
    for (const first of ['type.20', 'type.0']) {
      await button(page, 'Next').click();
      await link(page, first).waitFor();
    }
    await link(page, 'type.0').click();
    await page.locator('a.back').click();
    await button(page, 'Previous').click();
    expect((await rows(page, 'Events', 20))[0]).toContain('type.20');
  });
}

import { duration, type Section } from '../markdown.ts';
import type { Reader } from '../reader.ts';

export function disabling({ policy }: Reader): Section {
  const { alert_after_failures: failures, disable_after_seconds: patience } = policy;
  const causes = [
    patience !== null && `once every attempt has failed for ${duration(patience)}`,
    policy.disable_on_410 && 'as soon as it answers 410',
  ].filter(Boolean);
  return {
    title: 'When an endpoint keeps failing',
    blocks: [
      failures !== null &&
        `When ${failures === 1 ? 'a delivery has' : `${failures} deliveries have`} failed for good within ${duration(policy.alert_window_seconds)}, we send an email to your contact address, and to the endpoint's \`alert_email\` if it has one.`,
      causes.length === 0
        ? 'An endpoint is never disabled for failing.'
        : `An endpoint is disabled ${causes.join(', or ')}, and you get an email about that.`,
      'You can pause an endpoint yourself with `PATCH /webhook-endpoints/{id}` and `{"status": "disabled"}`. Nothing is sent to an endpoint that is paused or disabled, but its events are kept. Enable it with `{"status": "enabled"}`, and then [recover](#recover-missed-events) them.',
    ],
  };
}

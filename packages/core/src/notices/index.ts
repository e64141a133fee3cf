export { exposeEmailMetrics } from './email-metrics.ts';
export { describeMailFailure, rehearseEmail } from './mail-server.ts';
export { alertOfFailures } from './alert-dead-endpoint.ts';
export { publishOperatorEvents } from './operator-events.ts';
export { sendEmails } from './send-emails.ts';

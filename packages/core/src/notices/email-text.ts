import { API_BASE, type DeliveryError, type Policy } from '@hookline/contract';
import escapeHtml from 'escape-html';

export type Trouble = { kind: 'alert'; failures: number } | { kind: 'failing' | 'gone' };

/** The host, and never the URL: its path and query may be secret. */
export interface EmailFacts {
  brand: string;
  portal: Policy['portal'];
  workspaceName: string;
  endpointId: string;
  host: string;
  lastError: DeliveryError | null;
  failingSince: Date | null;
  guideUrl: string;
}

function whatHappened(trouble: Trouble): string {
  if (trouble.kind === 'alert') {
    const count =
      trouble.failures === 1 ? 'A delivery to it has' : `At least ${trouble.failures} deliveries to it have`;
    return `Your webhook endpoint looks dead. ${count} failed, with no retries left.`;
  }
  const why = trouble.kind === 'gone' ? 'it answered 410 Gone' : 'every attempt to reach it has failed for too long';
  return `Your webhook endpoint has been disabled, because ${why}. Nothing is sent to it now, but its events are kept.`;
}

const oneLine = (text: string): string => text.replace(/\s+/g, ' ');

/** The accent is a rule and never the colour of text, so any colour leaves the email readable. */
function letterhead({ title, logo_url: logo, accent_color: accent }: Policy['portal']): string {
  const parts = [
    logo && `<img src="${escapeHtml(logo)}" alt="" height="32" style="vertical-align: middle">`,
    title && `<strong>${escapeHtml(title)}</strong>`,
  ].filter(Boolean);
  if (parts.length === 0 && !accent) return '';
  return `<p style="padding-bottom: 12px; border-bottom: 3px solid ${escapeHtml(accent ?? '#ccc')}">${parts.join(' ')}</p>`;
}

export function composeEmail(trouble: Trouble, facts: EmailFacts): { subject: string; text: string; html: string } {
  const path = `${API_BASE}/webhook-endpoints/${facts.endpointId}`;
  const opening = whatHappened(trouble);
  const details = [
    `Workspace: ${oneLine(facts.workspaceName)}`,
    `Endpoint: ${facts.endpointId}`,
    `Host: ${facts.host}`,
    ...(facts.failingSince ? [`Failing since: ${facts.failingSince.toISOString()}`] : []),
    ...(facts.lastError ? [`Last error: ${facts.lastError.message} (${facts.lastError.code})`] : []),
  ];
  const steps = [
    'Fix the receiver, so that it answers with a 2xx status.',
    ...(trouble.kind === 'alert'
      ? []
      : [`Enable the endpoint in your webhook settings, or with PATCH ${path} {"status": "enabled"}.`]),
    `Recover the events that it missed in your webhook settings, or with POST ${path}/recover {"since": "<a time before the trouble began>"}.`,
  ];
  const { title = facts.brand, support_url: support } = facts.portal;
  const links = Object.entries({ ...(support && { 'Get help': support }), 'Webhook guide': facts.guideUrl });
  const anchors = links.map(([label, url]) => `<a href="${escapeHtml(url)}">${label}</a>`);
  const items = (lines: string[]): string => lines.map((line) => `<li>${escapeHtml(line)}</li>`).join('');
  return {
    subject: `[${oneLine(title)}] Your webhook endpoint at ${facts.host} ${trouble.kind === 'alert' ? 'is failing' : 'has been disabled'}`,
    text: [
      opening,
      details.join('\n'),
      `What to do:\n${steps.map((step, index) => `${index + 1}. ${step}`).join('\n')}`,
      links.map(([label, url]) => `${label}: ${url}\n`).join(''),
    ].join('\n\n'),
    html:
      `<div style="font: 15px/1.5 system-ui, sans-serif; max-width: 40em">${letterhead(facts.portal)}` +
      `<p>${escapeHtml(opening)}</p><ul>${items(details)}</ul>` +
      `<p><strong>What to do</strong></p><ol>${items(steps)}</ol><p>${anchors.join('<br>')}</p></div>`,
  };
}

/** What narrows a role, such as "only test_*; no payloads". Empty if nothing does. */
export function limitsText({ workspaces, payloads }: { workspaces?: string[] | null; payloads: boolean }): string {
  return [workspaces && `only ${workspaces.join(', ')}`, !payloads && 'no payloads'].filter(Boolean).join('; ');
}

export const HIDDEN_PAYLOAD = 'Payloads, responses and their headers are hidden from you.';

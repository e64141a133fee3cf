import type { AuditEntry, RouteName } from '@hookline/contract';

const ACTIONS: Partial<Record<RouteName | 'readPayload', string>> = {
  createApiKey: 'Create API key',
  revokeApiKey: 'Revoke API key',
  eraseEvent: "Erase an event's data",
  updateApiKey: 'Update API key',
  readPayload: 'Read payloads',
  recover: 'Start recovery',
};

/** An action is named as its route is, such as `rotateSecret`, and most read well once the words are parted. */
export function actionName(action: string): string {
  const words = action.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return ACTIONS[action as RouteName] ?? words.charAt(0).toUpperCase() + words.slice(1);
}

export function actorName({ kind, id, name }: AuditEntry['actor']): string {
  switch (kind) {
    case 'system':
      return 'Automatic';
    case 'admin':
    case 'user':
      return name ?? 'An operator';
    case 'portal':
      return name ? `${name}, in the portal` : 'Someone in the portal';
    case 'key':
      return `API key ${name ?? id}`;
  }
}

export { eraseDeletedWorkspaces } from './erase-deleted-workspaces.ts';
export { expire } from './expire.ts';
export { purge } from './purge.ts';

export { eraseDeletedWorkspaces } from './erase-deleted-workspaces.ts';
export { expire } from './expire.ts';
export { measurePurgeLag, purge } from './purge.ts';

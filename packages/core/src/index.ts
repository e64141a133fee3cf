// The rules themselves are in a folder for each subject, and are imported as `@hookline/core/endpoints` and so on.
export { openContext, withDatabase, type Context } from './context.ts';
export { checkReadiness } from './readiness.ts';
export { tryWriting } from './trial-write.ts';

export { measureBacklog } from './backlog.ts';
export { showSignsOfLife } from './signs-of-life.ts';
export { listTroubledEndpoints } from './troubled-endpoints.ts';
export { tallyUsage } from './usage.ts';

export { followWakes } from './follow-wakes.ts';

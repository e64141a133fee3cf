export { Catalogue } from './catalogue.ts';
export { putEventType, removeEventType, type TypeDefinition } from './event-types.ts';

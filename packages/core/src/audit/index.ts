export { payloadRead, recordChange, recordPayloadReads, type Actor, type FieldChanges } from './entries.ts';
export { answerOnce, type Answer } from './kept-answers.ts';
export { asOneChange, type ChangeContext } from './one-change.ts';

export { putFormat, removeFormat } from './change-format.ts';
export { pageOfFormats, readFormat } from './find-format.ts';
export { renderBody } from './render-body.ts';
export { offeredFormats } from './offered-formats.ts';
export { tryOut } from './try-out.ts';

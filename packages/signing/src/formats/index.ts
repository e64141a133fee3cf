// What the server needs of formats. Receivers import the package's own index.
export { BUILT_IN_FORMATS, formatOf } from './built-in.ts';
export { DefinitionError, MEDIA_TYPES, RenderError, type FormatDefinition } from './definition.ts';
export {
  compileFormat,
  headerName,
  isTransportHeader,
  signsTwice,
  type CompiledFormat,
  type FormatHeader,
} from './format.ts';
export {
  hasKeyPair,
  hmacKeyOf,
  mayBeCut,
  newSecret,
  publicKeyOf,
  secretExpected,
  signerOf,
  type Signer,
} from './keys.ts';
export { namesOf, PLACEHOLDER, type EventFacts, type Parts } from './placeholders.ts';
export { signAttempt } from './sign.ts';
export { Template } from './template.ts';
export { atOnce } from '../sliced.ts';
export { placeOf } from '../reading/body-values.ts';
export { labelsOf, SHAPES } from '../reading/header-values.ts';

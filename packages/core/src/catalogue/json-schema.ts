import { invalid } from '@hookline/contract';
import { errorMessage } from '@hookline/runtime';
import { Ajv, type AnySchema, type ValidateFunction } from 'ajv';
import addFormats from 'ajv-formats';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';

/** Says what is wrong with a value, which it calls `field`; or nothing. */
export type SchemaCheck = (value: unknown, field: string) => string | undefined;

const LIBRARIES = { Ajv, Ajv2019, Ajv2020, addFormats };
export type SchemaLibraries = typeof LIBRARIES;

/** A thread is given this function as text, so it can use nothing but its arguments. */
export function buildCheck(libraries: SchemaLibraries, text: string): SchemaCheck {
  const schema = JSON.parse(text) as AnySchema;
  const draft = String((Object(schema) as Record<string, unknown>).$schema);
  const Dialect = libraries[/draft-07/.test(draft) ? 'Ajv' : /2019-09/.test(draft) ? 'Ajv2019' : 'Ajv2020'];
  // Ajv knows each dialect by one spelling of its address, and people write http or https, with or without the #.
  if (/^https?:\/\/json-schema\.org\/draft(-07|\/2019-09|\/2020-12)\/schema#?$/.test(draft))
    delete (schema as Record<string, unknown>).$schema;
  // An instance of its own, so that two types may share an `$id`. Without the precision, 19.99 is no multiple of 0.01.
  const fits = libraries.addFormats
    .default(new Dialect({ strict: false, logger: false, ownProperties: true, multipleOfPrecision: 6 }))
    .compile(schema) as ValidateFunction;
  return (value, field) => {
    try {
      if (fits(value)) return undefined;
    } catch (error) {
      if (error instanceof RangeError) return `${field}: cannot be checked, since a $ref leads back to itself`;
      throw error;
    }
    const [fault] = fits.errors ?? [];
    const extra: unknown = fault?.params.additionalProperty ?? fault?.params.unevaluatedProperty;
    const path = `${fault?.instancePath.replaceAll('/', '.')}${typeof extra === 'string' ? `.${extra}` : ''}`;
    return `${field}${path.slice(0, 200)}: ${fault?.message}`;
  };
}

/** For a schema that the operator hands in. Throws an `ApiError` for one that cannot be used. */
export function compileSchema(text: string, field: string): SchemaCheck {
  if ((Object(JSON.parse(text)) as Record<string, unknown>).$async) throw invalid(field, '$async is not supported');
  try {
    return buildCheck(LIBRARIES, text);
  } catch (error) {
    throw invalid(field, `not a usable JSON Schema: ${errorMessage(error).slice(0, 300)}`);
  }
}

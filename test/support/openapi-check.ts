import addFormats from 'ajv-formats';
import { Ajv2020 } from 'ajv/dist/2020.js';

/** Gives a function that throws if a real answer departs from the server's own OpenAPI document, even by an extra field. */
export async function loadOpenApiCheck(url) {
  const text = await (await fetch(`${url}/openapi.json`)).text();
  const { paths, components } = JSON.parse(text.replaceAll('"#/components/', '"api#/components/'), (_key, value) =>
    value?.type === 'object' && value.properties ? { additionalProperties: false, ...value } : value,
  );
  // Each named schema is compiled once, and plainly: compiling costs a test file more than checking does.
  const options = { strict: false, meta: false, validateSchema: false, inlineRefs: false, code: { optimize: false } };
  const ajv = addFormats(new Ajv2020(options)).addSchema({ components }, 'api');
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      method,
      operation,
      pattern: new RegExp(`^${path.replace('{name}', '.+').replace(/\{\w+\}/g, '[^/]+')}$`),
    })),
  );

  return (method, path, status, body) => {
    if (!path.startsWith('/api/v1/')) return;
    const route = routes.find((each) => each.method === method.toLowerCase() && each.pattern.test(path.split('?')[0]));
    if (!route && (status === 404 || status === 405)) return;
    const response = route?.operation.responses[status >= 400 ? 'default' : status];
    if (!response) throw new Error(`${method} ${path} answered ${status}, which openapi.json does not list.`);
    const schema = response.content?.['application/json'].schema;
    response.fits ??= schema ? ajv.compile(schema) : (value) => value === undefined;
    if (!response.fits(body))
      throw new Error(`${method} ${path} departs from openapi.json: ${ajv.errorsText(response.fits.errors)}`);
  };
}

import {
  AGE_COMMENT,
  camelCase,
  hexOf,
  JSON_COMMENT,
  lines,
  quoted,
  URL_COMMENT,
  type Language,
  type Recipe,
} from './language.ts';

const quote = (text: string): string => quoted(text, "'", (character) => `\\u{${hexOf(character, 1)}}`);
const findAll = (pattern: string, code: string): string => `find(/${pattern.replaceAll('/', '\\/')}/g, ${code})`;

const JSON_AT = String.raw`// ${JSON_COMMENT}
function jsonAt(json, ...path) {
  for (const wanted of path) {
    let [depth, start, count, key, found] = [0, 1, 0, '0', 'null'];
    for (const { 0: token, index } of json.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[[\]{},:]/g)) {
      if (depth === 1 && ':,]}'.includes(token)) {
        const piece = json.slice(start, index).trim();
        if (token !== ':' && key === wanted) found = piece;
        key = token === ':' ? textOf(piece) : String(++count);
        start = index + 1;
      }
      if ('[{'.includes(token)) depth++;
      if (']}'.includes(token)) depth--;
    }
    json = found;
  }
  return textOf(json);
}

function textOf(json) {
  try {
    return json === 'null' ? '' : json.startsWith('"') ? JSON.parse(json) : json;
  } catch {
    return '';
  }
}`;

function keyLines({ hash, secret_encoding }: Recipe): string {
  if (!hash)
    return `  if (!publicKey?.startsWith('whpk_')) throw new Error('The public key is not set');
  const x = Buffer.from(publicKey.slice(5), 'base64').toString('base64url');
  const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } });`;
  if (secret_encoding === 'text') return "  if (!secret) throw new Error('The signing secret is not set');";
  return `  const key = Buffer.from(secret?.split('_').at(-1) ?? '', '${secret_encoding}');
  if (key.length === 0) throw new Error('The signing secret is not set');`;
}

function checkLines({ hash, encoding, secret_encoding }: Recipe): string {
  if (!hash)
    return `  const isSigned = signatures.some((each) => verify(null, signed, key, Buffer.from(each, '${encoding}')));`;
  return `  const expected = createHmac('${hash}', ${secret_encoding === 'text' ? 'secret' : 'key'}).update(signed).digest('${encoding}');
  const isSigned = signatures.some((each) => timingSafeEqual(Buffer.from(each), Buffer.from(expected)));`;
}

export const node: Language = {
  name: 'Node.js',
  fence: 'js',
  needs: () => 'Needs Node.js 18 or later, and no package.',
  identifier: camelCase,
  quote,
  url: 'ENDPOINT_URL',
  body: 'String(rawBody)',
  header: (name) => `header(${quote(name.toLowerCase())})`,
  findAll,
  findFirst: (pattern, code) => `${findAll(pattern, code)}[0] ?? ''`,
  strip: (code, before, after) => `${code}.slice(${before.length}${after && `, -${after.length}`})`,
  toNumber: (code) => `Number(${code})`,
  toText: (time, unit) => `String(${unit === 'seconds' ? `Math.floor(${time} / 1000)` : time})`,
  helpers: {
    json_at: JSON_AT,
    form_field: "const formField = (encoded) => new URLSearchParams(`=${encoded}`).get('');",
    percent_encode: `const percentEncode = (text) =>
  text.replace(/[^ -$&-~]+|^ | $/g, (run) => encodeURIComponent(Buffer.from(run).toString()));`,
    parse_time: 'const parseTime = (text) => Date.parse(text);',
    print_time: 'const printTime = (ms) => new Date(ms).toISOString();',
  },
  write: (recipe) =>
    lines(
      `import { ${recipe.hash ? 'createHmac, timingSafeEqual' : 'createPublicKey, verify'} } from 'node:crypto';\n`,
      recipe.url && `// ${URL_COMMENT}\nconst ENDPOINT_URL = ${recipe.url};\n`,
      '// rawBody is a Buffer, and headers is request.headers.',
      `export function isAuthentic(rawBody, headers, ${recipe.hash ? 'secret' : 'publicKey'}) {`,
      keyLines(recipe),
      "  const header = (name) => String(headers[name] ?? '');",
      ...recipe.variables.map(({ name, code }) => `  const ${name} = ${code};`),
      recipe.signatures.length === 1
        ? `  const signatures = ${recipe.signatures.join()};\n`
        : `  const signatures = [\n${recipe.signatures.map((code) => `    ...${code},\n`).join('')}  ];\n`,
      `  const signed = Buffer.concat([${recipe.signed.map((code) => code ?? 'rawBody').join(', ')}].map((part) => Buffer.from(part)));`,
      checkLines(recipe),
      recipe.signedAt && `  // ${AGE_COMMENT}`,
      `  return isSigned${recipe.signedAt ? ` && Math.abs(Date.now() - ${recipe.signedAt}) <= 300_000` : ''};\n}\n`,
      'const find = (pattern, text) =>\n  [...text.matchAll(pattern)].flatMap((match) => match.slice(1)).filter(Boolean);',
      ...recipe.helpers.map((source) => `\n${source}`),
    ),
};

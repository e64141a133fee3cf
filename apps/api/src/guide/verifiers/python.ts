import {
  AGE_COMMENT,
  hexOf,
  JSON_COMMENT,
  lines,
  modulesUsed,
  quoted,
  URL_COMMENT,
  type Language,
  type Recipe,
} from './language.ts';

const quote = (text: string): string => quoted(text, '"', (character) => `\\U${hexOf(character, 8)}`);
const findAll = (pattern: string, code: string): string =>
  `find(${pattern.includes('"') ? quote(pattern) : `r"${pattern}"`}, ${code})`;

const MODULES = ['base64', 'calendar', 'hmac', 'json', 're', 'time', 'urllib.parse'];

const JSON_AT = String.raw`# ${JSON_COMMENT}
def json_at(text, *path):
    for wanted in path:
        depth, start, count, key, found = 0, 1, 0, "0", "null"
        for match in re.finditer(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[\[\]{},:]', text):
            token = match[0]
            if depth == 1 and token in ":,]}":
                piece = text[start:match.start()].strip()
                if token != ":" and key == wanted:
                    found = piece
                count += 1
                key = text_of(piece) if token == ":" else str(count)
                start = match.end()
            depth += (token in "[{") - (token in "]}")
        text = found
    return text_of(text)


def text_of(text):
    if not text.startswith('"'):
        return "" if text == "null" else text
    try:
        return re.sub("[\ud800-\udfff]", "\ufffd", json.loads(text))
    except ValueError:
        return ""`;

const ED25519_IMPORTS = `
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey`;

const ED25519_CHECK = `def matches(key, signature, signed):
    try:
        key.verify(signature, signed)
        return True
    except InvalidSignature:
        return False`;

function keyLines({ hash, secret_encoding }: Recipe): string {
  if (!hash) return '    key = Ed25519PublicKey.from_public_bytes(base64.b64decode(public_key.removeprefix("whpk_")))';
  const key = {
    text: 'secret.encode()',
    base64: 'base64.b64decode(secret.split("_")[-1] + "==")',
    hex: 'bytes.fromhex(secret.split("_")[-1])',
  }[secret_encoding];
  return `    key = ${key}\n    if not key:\n        raise ValueError("The signing secret is not set")`;
}

function checkLines({ hash, encoding }: Recipe): string {
  const given = encoding === 'hex' ? 'bytes.fromhex(each)' : 'base64.b64decode(each)';
  if (!hash) return `    is_signed = any(matches(key, ${given}, signed) for each in signatures)`;
  const digest = `hmac.digest(key, signed, "${hash}")`;
  return `    expected = ${encoding === 'hex' ? `${digest}.hex()` : `base64.b64encode(${digest}).decode()`}
    is_signed = any(hmac.compare_digest(each, expected) for each in signatures)`;
}

function write(recipe: Recipe): string {
  const main = lines(
    '# raw_body is bytes, and headers is a mapping, such as request.headers.',
    `def is_authentic(raw_body, headers, ${recipe.hash ? 'secret' : 'public_key'}):`,
    keyLines(recipe),
    '    headers = {name.lower(): value for name, value in headers.items()}',
    ...recipe.variables.map(({ name, code }) => `    ${name} = ${code}`),
    ...recipe.signatures.map((code, at) => `    signatures ${at === 0 ? '' : '+'}= ${code}`),
    `\n    signed = ${recipe.signed.map((code) => (code === null ? 'raw_body' : /^"(?!.*\\U)/.test(code) ? `b${code}` : `${code}.encode()`)).join(' + ')}`,
    checkLines(recipe),
    recipe.signedAt && `    # ${AGE_COMMENT}`,
    `    return is_signed${recipe.signedAt ? ` and abs(time.time() * 1000 - ${recipe.signedAt}) <= 300_000` : ''}`,
  );
  const find = `def find(pattern, text):
    return [group for match in re.finditer(pattern, text) for group in match.groups() if group]`;
  const code = [main, find, ...(recipe.hash ? [] : [ED25519_CHECK]), ...recipe.helpers].join('\n\n\n');
  return lines(
    ...modulesUsed(code, MODULES).map((module) => `import ${module}`),
    !recipe.hash && ED25519_IMPORTS,
    recipe.url && `\n# ${URL_COMMENT}\nENDPOINT_URL = ${recipe.url}`,
    `\n\n${code}`,
  );
}

export const python: Language = {
  name: 'Python',
  fence: 'python',
  needs: (isEd25519) => `Needs Python 3.9 or later, and ${isEd25519 ? 'the package cryptography' : 'no package'}.`,
  identifier: (name) => name,
  quote,
  url: 'ENDPOINT_URL',
  body: 'raw_body.decode(errors="replace")',
  header: (name) => `headers.get(${quote(name.toLowerCase())}, "")`,
  findAll,
  findFirst: (pattern, code) => `(${findAll(pattern, code)} or [""])[0]`,
  strip: (code, before, after) =>
    `${code}${before && `.removeprefix(${quote(before)})`}${after && `.removesuffix(${quote(after)})`}`,
  toNumber: (code) => `int(${code} or 0)`,
  toText: (time, unit) => `str(${time}${unit === 'seconds' ? ' // 1000' : ''})`,
  helpers: {
    json_at: JSON_AT,
    form_field: 'def form_field(encoded):\n    return urllib.parse.unquote_plus(encoded)',
    percent_encode: String.raw`def percent_encode(text):
    return re.sub(rb"[^ -$&-~]|\A | \Z", lambda match: b"%%%02X" % match[0][0], text.encode()).decode()`,
    parse_time: `def parse_time(text):
    try:
        return calendar.timegm(time.strptime(text[:19], "%Y-%m-%dT%H:%M:%S")) * 1000 + int(text[20:23])
    except ValueError:
        return 0`,
    print_time: `def print_time(ms):
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(ms // 1000)) + f".{ms % 1000:03}Z"`,
  },
  write,
};

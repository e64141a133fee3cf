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

const quote = (text: string): string =>
  /^[ -~]*$/.test(text) ? quoted(text, "'", String) : quoted(text, '"$', (character) => `\\u{${hexOf(character, 1)}}`);
const findAll = (pattern: string, code: string): string =>
  `self::find(${quote(`/${pattern.replaceAll('/', '\\/')}/`)}, ${code})`;

const FIND = `    private static function find(string $pattern, string $text): array
    {
        preg_match_all($pattern, $text, $groups);
        return array_values(array_filter(array_merge(...array_slice($groups, 1)), 'strlen'));
    }`;

const JSON_AT = String.raw`    // ${JSON_COMMENT}
    private static function jsonAt(string $json, string ...$path): string
    {
        foreach ($path as $wanted) {
            [$depth, $start, $end, $count, $key, $found] = [0, 1, 0, 0, '0', 'null'];
            while (preg_match('/"(?:[^"\\\\]++|\\\\.)*+"?|[\[\]{},:]/', $json, $match, PREG_OFFSET_CAPTURE, $end)) {
                [$token, $at] = $match[0];
                $end = $at + strlen($token);
                if ($depth === 1 && str_contains(':,]}', $token)) {
                    $piece = trim(substr($json, $start, $at - $start));
                    $found = $token !== ':' && $key === $wanted ? $piece : $found;
                    $key = $token === ':' ? self::textOf($piece) : (string) ++$count;
                    $start = $end;
                }
                $depth += (int) str_contains('[{', $token) - (int) str_contains(']}', $token);
            }
            $json = $found;
        }
        return self::textOf($json);
    }

    private static function textOf(string $json): string
    {
        if (!str_starts_with($json, '"')) {
            return $json === 'null' ? '' : $json;
        }
        // Half a surrogate pair is signed as U+FFFD.
        $escapes = '/\\\\(?:ud[89ab]..\\\\ud[c-f]..|(ud[89a-f]..)|.)/i';
        return json_decode(preg_replace_callback($escapes, fn ($m) => isset($m[1]) ? '\ufffd' : $m[0], $json)) ?? '';
    }`;

function keyLines({ hash, secret_encoding }: Recipe): string {
  const encoded = `preg_replace('/.*_/', '', $${hash ? 'secret' : 'publicKey'})`;
  const key = { text: '$secret', base64: `base64_decode(${encoded})`, hex: `(string) hex2bin(${encoded})` };
  return `        $key = ${key[hash ? secret_encoding : 'base64']};
        if ($key === '') {
            throw new InvalidArgumentException('The ${hash ? 'signing secret' : 'public key'} is not set');
        }`;
}

function write(recipe: Recipe): string {
  const { hash, signedAt } = recipe;
  const given = `${recipe.encoding === 'hex' ? 'hex2bin' : 'base64_decode'}($signature)`;
  return lines(
    '<?php\n\nfinal class Webhook\n{',
    recipe.url && `    // ${URL_COMMENT}\n    private const ENDPOINT_URL = ${recipe.url};\n`,
    "    // $rawBody is file_get_contents('php://input'), and $headers is getallheaders().",
    `    public static function isAuthentic(string $rawBody, array $headers, string $${hash ? 'secret' : 'publicKey'}): bool\n    {`,
    keyLines(recipe),
    "        $header = fn ($name) => array_change_key_case($headers)[$name] ?? '';",
    ...recipe.variables.map(({ name, code }) => `        ${name} = ${code};`),
    ...recipe.signatures.map((code, at) =>
      at === 0 ? `        $signatures = ${code};` : `        array_push($signatures, ...${code});`,
    ),
    `\n        $signed = ${recipe.signed.map((code) => code ?? '$rawBody').join(' . ')};`,
    hash && `        $expected = hash_hmac('${hash}', $signed, $key, true);`,
    '        foreach ($signatures as $signature) {',
    `            if (${hash ? `hash_equals($expected, ${given})` : `sodium_crypto_sign_verify_detached(${given}, $signed, $key)`}) {`,
    signedAt && `                // ${AGE_COMMENT}`,
    `                return ${signedAt ? `abs(microtime(true) * 1000 - ${signedAt}) <= 300_000` : 'true'};`,
    '            }\n        }\n        return false;\n    }',
    ...[FIND, ...recipe.helpers].map((source) => `\n${source}`),
    '}',
  );
}

export const php: Language = {
  name: 'PHP',
  fence: 'php',
  needs: (isEd25519) => `Needs PHP 8.0 or later${isEd25519 ? ' with its sodium extension' : ''}, and no package.`,
  identifier: (name) => `$${camelCase(name)}`,
  call: (helper, args) => `self::${camelCase(helper)}(${args.join(', ')})`,
  quote,
  url: 'self::ENDPOINT_URL',
  body: '$rawBody',
  header: (name) => `$header(${quote(name.toLowerCase())})`,
  findAll,
  findFirst: (pattern, code) => `${findAll(pattern, code)}[0] ?? ''`,
  strip: (code, before, after) =>
    `substr(${code}, ${Buffer.byteLength(before)}${after && `, -${Buffer.byteLength(after)}`})`,
  toNumber: (code) => `intval(${code})`,
  toText: (time, unit) => `strval(${unit === 'seconds' ? `intdiv(${time}, 1000)` : time})`,
  helpers: {
    json_at: JSON_AT,
    form_field:
      '    private static function formField(string $encoded): string\n    {\n        return urldecode($encoded);\n    }',
    percent_encode: `    private static function percentEncode(string $text): string
    {
        return preg_replace_callback('/[^ -$&-~]|^ | $/D', fn ($m) => sprintf('%%%02X', ord($m[0])), $text);
    }`,
    parse_time: `    private static function parseTime(string $text): int
    {
        return (int) (date_create($text) ?: date_create('@0'))->format('Uv');
    }`,
    print_time: String.raw`    private static function printTime(int $ms): string
    {
        return gmdate('Y-m-d\TH:i:s', intdiv($ms, 1000)) . sprintf('.%03dZ', $ms % 1000);
    }`,
  },
  write,
};

import {
  AGE_COMMENT,
  camelCase,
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
const raw = (pattern: string): string => (pattern.includes('`') ? quote(pattern) : `\`${pattern}\``);

const PACKAGES =
  `crypto/ed25519 crypto/hmac crypto/sha1 crypto/sha256 crypto/sha512 encoding/base64 encoding/hex encoding/json
  fmt net/http net/url regexp strconv strings time`.split(/\s+/);

const FIND = `func find(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		for _, group := range match[1:] {
			if group != "" {
				found = append(found, group)
			}
		}
	}
	return found
}`;

const NUMBER = `func number(text string) int64 {
	value, _ := strconv.ParseInt(text, 10, 64)
	return value
}`;

const JSON_AT = `// ${JSON_COMMENT}
func jsonAt(text string, path ...string) string {
	for _, key := range path {
		members, items := map[string]json.RawMessage{}, []json.RawMessage{}
		if json.Unmarshal([]byte(text), &items) != nil {
			_ = json.Unmarshal([]byte(text), &members)
		}
		for index, item := range items {
			members[strconv.Itoa(index)] = item
		}
		text = string(members[key])
	}
	var value string
	if json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	return value
}`;

function keyLines({ hash, secret_encoding }: Recipe): string {
  if (!hash)
    return `	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(publicKey, "whpk_"))
	if len(key) != ed25519.PublicKeySize {\n\t\tpanic("the public key is not set")\n\t}`;
  const encoded = 'secret[strings.LastIndex(secret, "_")+1:]';
  const key = {
    text: 'key := []byte(secret)',
    base64: `key, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(${encoded}, "="))`,
    hex: `key, _ := hex.DecodeString(${encoded})`,
  }[secret_encoding];
  return `\t${key}\n\tif len(key) == 0 {\n\t\tpanic("the signing secret is not set")\n\t}`;
}

function write(recipe: Recipe): string {
  const { hash, signedAt } = recipe;
  const main = lines(
    '// IsAuthentic takes the bytes from io.ReadAll(r.Body), and r.Header.',
    `func IsAuthentic(rawBody []byte, headers http.Header, ${hash ? 'secret' : 'publicKey'} string) bool {`,
    keyLines(recipe),
    ...recipe.variables.map(({ name, code }) => `\t${name} := ${code}`),
    ...recipe.signatures.map(
      (code, at) => `\tsignatures ${at === 0 ? `:= ${code}` : `= append(signatures, ${code}...)`}`,
    ),
    `\n\tsigned := []byte(${recipe.signed.map((code) => code ?? 'string(rawBody)').join(' + ')})`,
    hash && `\tmac := hmac.New(${hash}.New, key)\n\tmac.Write(signed)`,
    '\tfor _, signature := range signatures {',
    `\t\tgiven, _ := ${recipe.encoding === 'hex' ? 'hex' : 'base64.StdEncoding'}.DecodeString(signature)`,
    `\t\tif ${hash ? 'hmac.Equal(given, mac.Sum(nil))' : 'ed25519.Verify(key, signed, given)'} {`,
    signedAt && `\t\t\t// ${AGE_COMMENT}`,
    `\t\t\treturn ${signedAt ? `time.Since(time.UnixMilli(${signedAt.replace(' * ', '*')})).Abs() <= 5*time.Minute` : 'true'}`,
    '\t\t}\n\t}\n\treturn false\n}',
  );
  const code = [main, FIND, ...(main.includes('number(') ? [NUMBER] : []), ...recipe.helpers].join('\n\n');
  return lines(
    'package webhook\n\nimport (',
    ...modulesUsed(code, PACKAGES).map((name) => `\t"${name}"`),
    ')\n',
    recipe.url && `// ${URL_COMMENT}\nconst endpointURL = ${recipe.url}\n`,
    code,
  );
}

export const go: Language = {
  name: 'Go',
  fence: 'go',
  needs: () => 'Needs Go 1.19 or later, and no package.',
  identifier: (name) => camelCase(name).replace(/Id$/, 'ID'),
  quote,
  url: 'endpointURL',
  body: 'string(rawBody)',
  header: (name) => `headers.Get(${quote(name)})`,
  findAll: (pattern, code) => `find(${raw(pattern)}, ${code})`,
  findFirst: (pattern, code) => `append(find(${raw(pattern)}, ${code}), "")[0]`,
  strip: (code, before, after) => `strings.TrimSuffix(strings.TrimPrefix(${code}, ${quote(before)}), ${quote(after)})`,
  toNumber: (code) => `number(${code})`,
  toText: (time, unit) => `strconv.FormatInt(${time}${unit === 'seconds' ? '/1000' : ''}, 10)`,
  helpers: {
    json_at: JSON_AT,
    form_field: 'func formField(encoded string) string {\n\ttext, _ := url.QueryUnescape(encoded)\n\treturn text\n}',
    percent_encode: `func percentEncode(text string) string {
	var encoded strings.Builder
	for at, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '%' || b == ' ' && (at == 0 || at == len(text)-1) {
			fmt.Fprintf(&encoded, "%%%02X", b)
		} else {
			encoded.WriteByte(b)
		}
	}
	return encoded.String()
}`,
    parse_time:
      'func parseTime(text string) int64 {\n\tparsed, _ := time.Parse(time.RFC3339, text)\n\treturn parsed.UnixMilli()\n}',
    print_time:
      'func printTime(ms int64) string {\n\treturn time.UnixMilli(ms).UTC().Format("2006-01-02T15:04:05.000Z")\n}',
  },
  write,
};

import {
  AGE_COMMENT,
  hexOf,
  JSON_COMMENT,
  lines,
  quoted,
  URL_COMMENT,
  type Language,
  type Recipe,
} from './language.ts';

const quote = (text: string): string => quoted(text, '"#', (character) => `\\u{${hexOf(character, 1)}}`);
const scan = (pattern: string, code: string): string =>
  `${code}.scan(/${pattern.replace(/[/#]/g, '\\$&')}/).flatten.compact`;

const LIBRARIES = { json: 'JSON.', openssl: 'OpenSSL', strscan: 'StringScanner', time: 'iso8601', uri: 'URI.' };

const JSON_AT = String.raw`  # ${JSON_COMMENT}
  def self.json_at(json, *path)
    path.each do |wanted|
      scanner, depth, start, count, key, found = StringScanner.new(json), 0, 1, 0, "0", "null"
      while scanner.skip_until(/"[^"\\]*(?:\\.[^"\\]*)*"?|[\[\]{},:]/)
        token = scanner.matched
        if depth == 1 && ":,]}".include?(token)
          piece = json[start...scanner.pos - 1].strip
          found = piece if token != ":" && key == wanted.b
          key = token == ":" ? text_of(piece) : (count += 1).to_s
          start = scanner.pos
        end
        depth += 1 if "[{".include?(token)
        depth -= 1 if "]}".include?(token)
      end
      json = found
    end
    text_of(json)
  end

  def self.text_of(json)
    return json == "null" ? "" : json unless json.start_with?('"')
    # Half a surrogate pair is signed as U+FFFD.
    JSON.parse(json.gsub(/\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)/i) { |escape| $1 ? '\ufffd' : escape }).b
  rescue JSON::ParserError, EncodingError
    ""
  end`;

function keyLines({ hash, secret_encoding }: Recipe): string {
  if (!hash)
    return `    der = ["302a300506032b6570032100"].pack("H*") + public_key.delete_prefix("whpk_").unpack1("m")
    key = OpenSSL::PKey.read(der)`;
  const encoded = 'secret.to_s.rpartition("_").last';
  const key = { text: 'secret.to_s', base64: `${encoded}.unpack1("m")`, hex: `[${encoded}].pack("H*")` }[
    secret_encoding
  ];
  return `    key = ${key}\n    raise ArgumentError, "The signing secret is not set" if key.empty?`;
}

function checkLines({ hash, encoding }: Recipe): string {
  const given = encoding === 'hex' ? '[signature].pack("H*")' : 'signature.unpack1("m")';
  if (!hash) return `    is_signed = signatures.any? { |signature| key.verify(nil, ${given}, signed) }`;
  return `    expected = OpenSSL::HMAC.digest("${hash.toUpperCase()}", key, signed)
    is_signed = signatures.any? { |signature| OpenSSL.secure_compare(${given}, expected) }`;
}

function write(recipe: Recipe): string {
  const code = lines(
    'module Webhook',
    recipe.url && `  # ${URL_COMMENT}\n  ENDPOINT_URL = ${recipe.url}\n`,
    "  # raw_body is request.raw_post, and headers is a Hash, or Rack's request.env.",
    `  def self.authentic?(raw_body, headers, ${recipe.hash ? 'secret' : 'public_key'})`,
    keyLines(recipe),
    '    headers = headers.to_h.transform_keys { |name| name.to_s.delete_prefix("HTTP_").downcase.tr("_", "-") }',
    ...recipe.variables.map(({ name, code: value }) => `    ${name} = ${value}`),
    ...recipe.signatures.map((list, at) => `    signatures ${at === 0 ? '' : '+'}= ${list}`),
    `\n    signed = [${recipe.signed.map((part) => part ?? 'raw_body').join(', ')}].map(&:b).join`,
    checkLines(recipe),
    recipe.signedAt && `    # ${AGE_COMMENT}`,
    `    is_signed${recipe.signedAt ? ` && (Time.now.to_f * 1000 - ${recipe.signedAt}).abs <= 300_000` : ''}\n  end`,
    ...recipe.helpers.map((source) => `\n${source}`),
    'end',
  );
  const needed = Object.entries(LIBRARIES).filter(([, sign]) => code.includes(sign));
  return lines(...needed.map(([name]) => `require "${name}"`), `\n${code}`);
}

export const ruby: Language = {
  name: 'Ruby',
  fence: 'ruby',
  needs: () => 'Needs Ruby 3.1 or later, and no gem.',
  identifier: (name) => name,
  quote,
  url: 'ENDPOINT_URL',
  body: 'raw_body.b',
  // Rack cannot tell `-` from `_` in a name.
  header: (name) => `headers[${quote(name.toLowerCase().replaceAll('_', '-'))}].to_s.b`,
  findAll: scan,
  findFirst: (pattern, code) => `${scan(pattern, code)}.first.to_s`,
  strip: (code, before, after) =>
    `${code}${before && `.delete_prefix(${quote(before)}.b)`}${after && `.delete_suffix(${quote(after)}.b)`}`,
  toNumber: (code) => `${code}.to_i`,
  toText: (time, unit) => `${unit === 'seconds' ? `(${time} / 1000)` : time}.to_s`,
  helpers: {
    json_at: JSON_AT,
    form_field: `  def self.form_field(encoded)
    URI.decode_www_form_component(encoded).b
  rescue ArgumentError
    ""
  end`,
    percent_encode: String.raw`  def self.percent_encode(text)
    text.b.gsub(/[^ -$&-~]|\A | \z/) { |byte| format("%%%02X", byte.ord) }
  end`,
    parse_time:
      '  def self.parse_time(text)\n    (Time.iso8601(text).to_r * 1000).to_i\n  rescue ArgumentError, RangeError\n    0\n  end',
    print_time: '  def self.print_time(ms)\n    Time.at(ms / 1000r).utc.iso8601(3)\n  end',
  },
  write,
};

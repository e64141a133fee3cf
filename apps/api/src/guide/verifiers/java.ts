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
  quoted(text, '"', (character) => character.replace(/[^]/g, (unit) => `\\u${hexOf(unit, 4)}`));
const findAll = (pattern: string, code: string): string => `find(${quote(pattern)}, ${code})`;

const CLASSES =
  `java.io.ByteArrayOutputStream java.net.URLDecoder java.security.GeneralSecurityException java.security.KeyFactory java.security.MessageDigest
  java.security.Signature java.security.SignatureException java.security.spec.X509EncodedKeySpec java.time.DateTimeException
  java.time.Instant java.time.ZoneOffset java.time.format.DateTimeFormatter java.util.ArrayList java.util.Base64
  java.util.HexFormat java.util.List java.util.Objects java.util.function.UnaryOperator java.util.regex.Matcher
  java.util.regex.Pattern javax.crypto.Mac javax.crypto.spec.SecretKeySpec`.split(/\s+/);

const FIND = `  private static List<String> find(String pattern, String text) {
    List<String> found = new ArrayList<>();
    for (Matcher match = Pattern.compile(pattern).matcher(text); match.find(); ) {
      for (int group = 1; group <= match.groupCount(); group++) {
        if (match.group(group) != null) found.add(match.group(group));
      }
    }
    return found;
  }`;

const ED25519_CHECK = `  private static boolean matches(Signature verifier, byte[] signed, byte[] given) {
    try {
      verifier.update(signed);
      return verifier.verify(given);
    } catch (SignatureException malformed) {
      return false;
    }
  }`;

const JSON_AT = String.raw`  // ${JSON_COMMENT}
  private static String jsonAt(String json, String... path) {
    for (String wanted : path) {
      int depth = 0, start = 1, count = 0;
      String key = "0", found = "null";
      Matcher match = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"?|[\\[\\]{},:]").matcher(json);
      while (match.find()) {
        String token = match.group();
        if (depth == 1 && ":,]}".contains(token)) {
          String piece = json.substring(start, match.start()).trim();
          if (!token.equals(":") && key.equals(wanted)) found = piece;
          key = token.equals(":") ? textOf(piece) : String.valueOf(++count);
          start = match.end();
        }
        if ("[{".contains(token)) depth++;
        if ("]}".contains(token)) depth--;
      }
      json = found;
    }
    return textOf(json);
  }

  private static String textOf(String json) {
    if (!json.startsWith("\"") || json.length() < 2) return json.equals("null") ? "" : json;
    Matcher escapes = Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|([\"\\\\/bfnrt]))").matcher(json.substring(1, json.length() - 1));
    String text = escapes.replaceAll(each -> Matcher.quoteReplacement(each.group(1) != null
        ? Character.toString(Integer.parseInt(each.group(1), 16))
        : each.group(2).equals("/") ? "/" : each.group().translateEscapes()));
    // Half a surrogate pair is signed as U+FFFD.
    return text.replaceAll("\\p{Cs}", "\ufffd");
  }`;

function keyLines({ hash, secret_encoding }: Recipe): string {
  if (!hash)
    return `    byte[] der = Base64.getDecoder().decode("MCowBQYDK2VwAyEA" + publicKey.substring("whpk_".length()));
    var key = KeyFactory.getInstance("Ed25519").generatePublic(new X509EncodedKeySpec(der));`;
  const encoded = "secret.substring(secret.lastIndexOf('_') + 1)";
  const key = {
    text: 'secret.getBytes(UTF_8)',
    base64: `Base64.getDecoder().decode(${encoded})`,
    hex: `HexFormat.of().parseHex(${encoded})`,
  }[secret_encoding];
  const algorithm = `"Hmac${hash.toUpperCase()}"`;
  return `    Mac mac = Mac.getInstance(${algorithm});
    mac.init(new SecretKeySpec(${key}, ${algorithm})); // It refuses an empty key.`;
}

function write(recipe: Recipe): string {
  const { hash, signedAt } = recipe;
  const given = `${recipe.encoding === 'hex' ? 'HexFormat.of().parseHex' : 'Base64.getDecoder().decode'}(signature)`;
  const code = lines(
    'public final class Webhook {',
    recipe.url && `  // ${URL_COMMENT}\n  private static final String ENDPOINT_URL = ${recipe.url};\n`,
    '  // rawBody is request.getInputStream().readAllBytes(), and headers is request::getHeader.',
    `  public static boolean isAuthentic(byte[] rawBody, UnaryOperator<String> headers, String ${hash ? 'secret' : 'publicKey'})`,
    '      throws GeneralSecurityException {',
    keyLines(recipe),
    '    UnaryOperator<String> header = name -> Objects.toString(headers.apply(name), "");',
    ...recipe.variables.map(({ name, code: value }) => `    String ${name} = ${value};`),
    ...recipe.signatures.map((list, at) =>
      at === 0 ? `    List<String> signatures = ${list};` : `    signatures.addAll(${list});`,
    ),
    '\n    var signed = new ByteArrayOutputStream();',
    ...recipe.signed.map((part) => `    signed.writeBytes(${part === null ? 'rawBody' : `${part}.getBytes(UTF_8)`});`),
    hash && '    byte[] expected = mac.doFinal(signed.toByteArray());',
    '    for (String signature : signatures) {',
    !hash && '      Signature verifier = Signature.getInstance("Ed25519");\n      verifier.initVerify(key);',
    `      if (${hash ? 'MessageDigest.isEqual(expected' : 'matches(verifier, signed.toByteArray()'}, ${given})) {`,
    signedAt && `        // ${AGE_COMMENT}`,
    `        return ${signedAt ? `Math.abs(System.currentTimeMillis() - ${signedAt}) <= 300_000` : 'true'};`,
    '      }\n    }\n    return false;\n  }',
    ...[FIND, ...(hash ? [] : [ED25519_CHECK]), ...recipe.helpers].map((source) => `\n${source}`),
    '}',
  );
  const bare = code.replace(/"(?:[^"\\\n]|\\.)*"/g, '');
  const used = CLASSES.filter((name) => new RegExp(`\\b${name.replace(/.*\./, '')}\\b`).test(bare));
  return lines(
    'import static java.nio.charset.StandardCharsets.UTF_8;\n',
    ...used.map((name) => `import ${name};`),
    `\n${code}`,
  );
}

export const java: Language = {
  name: 'Java',
  fence: 'java',
  needs: () => 'Needs Java 17 or later, and no library.',
  identifier: camelCase,
  quote,
  url: 'ENDPOINT_URL',
  body: 'new String(rawBody, UTF_8)',
  header: (name) => `header.apply(${quote(name)})`,
  findAll,
  findFirst: (pattern, code) => `${findAll(pattern, code)}.stream().findFirst().orElse("")`,
  strip: (code, before, after) =>
    `${code}.replaceFirst("(?s)^" + Pattern.quote(${quote(before)}) + "(.*)" + Pattern.quote(${quote(after)}) + "\\\\z", "$1")`,
  toNumber: (code) => `Long.parseLong("0" + ${code})`,
  toText: (time, unit) => `String.valueOf(${time}${unit === 'seconds' ? ' / 1000' : ''})`,
  helpers: {
    json_at: JSON_AT,
    form_field: `  private static String formField(String encoded) {
    try {
      return URLDecoder.decode(encoded, UTF_8);
    } catch (IllegalArgumentException malformed) {
      return "";
    }
  }`,
    percent_encode: String.raw`  private static String percentEncode(String text) {
    HexFormat percent = HexFormat.of().withPrefix("%").withUpperCase();
    return Pattern.compile("[^ -$&-~]|\\A | \\z").matcher(text).replaceAll(each -> percent.formatHex(each.group().getBytes(UTF_8)));
  }`,
    parse_time: `  private static long parseTime(String text) {
    try {
      return Instant.parse(text).toEpochMilli();
    } catch (DateTimeException | ArithmeticException malformed) {
      return 0;
    }
  }`,
    print_time: `  private static String printTime(long ms) {
    return DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'").withZone(ZoneOffset.UTC).format(Instant.ofEpochMilli(ms));
  }`,
  },
  write,
};

// Runs verifiers in their own languages. Each gets its requests on standard input, one on a line, and prints true or false for each.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { startProcess } from '../support/process.ts';
import { temporaryFolder } from '../support/servers.ts';

/** The secret, the body in base64, and then each header's name and value, with tabs between them. */
const asLine = ({ secret, raw, headers }) =>
  `${[secret, raw.toString('base64'), ...Object.entries(headers).flat()].join('\t')}\n`;

const NODE = `import { readFileSync } from 'node:fs';
const { isAuthentic } = await import('./' + process.argv[2] + '.mjs');
for (const line of readFileSync(0, 'utf8').split('\\n').slice(0, -1)) {
  const [secret, body, ...rest] = line.split('\\t');
  const headers = Object.fromEntries(rest.flatMap((name, at) => (at % 2 ? [] : [[name, rest[at + 1]]])));
  console.log(isAuthentic(Buffer.from(body, 'base64'), headers, secret));
}`;

const PYTHON = `import base64, importlib, sys
verifier = importlib.import_module(sys.argv[1])
for line in sys.stdin.buffer:
    secret, body, *rest = line.decode()[:-1].split("\\t")
    print(str(verifier.is_authentic(base64.b64decode(body), dict(zip(rest[::2], rest[1::2])), secret)).lower())`;

// Headers come as Rack gives them.
const RUBY = `require_relative ARGV[0]
$stdin.set_encoding("UTF-8").each_line(chomp: true) do |line|
  secret, body, *rest = line.split("\\t", -1)
  env = rest.each_slice(2).to_h.transform_keys { |name| "HTTP_" + name.upcase.tr("-", "_") }
  puts Webhook.authentic?(body.unpack1("m").force_encoding("UTF-8"), env, secret)
end`;

const PHP = `<?php require $argv[1] . '.php';
while ($line = fgets(STDIN)) {
    $fields = explode("\\t", substr($line, 0, -1));
    $headers = array_column(array_chunk(array_slice($fields, 2), 2), 1, 0);
    echo json_encode(Webhook::isAuthentic(base64_decode($fields[1]), $headers, $fields[0])), "\\n";
}`;

const goMain = (names) => `package main
import ("encoding/base64"; "fmt"; "io"; "net/http"; "os"; "strings"; ${names.map((name) => `${name} "check/${name}"`).join('; ')})
func main() {
  verifiers := map[string]func([]byte, http.Header, string) bool{${names.map((name) => `"${name}": ${name}.IsAuthentic`).join()}}
  input, _ := io.ReadAll(os.Stdin)
  for _, line := range strings.Split(strings.TrimSuffix(string(input), "\\n"), "\\n") {
    fields, headers := strings.Split(line, "\\t"), http.Header{}
    for at := 2; at < len(fields); at += 2 { headers.Add(fields[at], fields[at+1]) }
    body, _ := base64.StdEncoding.DecodeString(fields[1])
    fmt.Println(verifiers[os.Args[1]](body, headers, fields[0]))
  }
}`;

const JAVA = `import java.util.*;
import java.util.function.UnaryOperator;
public class Main {
  public static void main(String[] args) throws Exception {
    var verifier = Class.forName(args[0] + ".Webhook").getMethod("isAuthentic", byte[].class, UnaryOperator.class, String.class);
    for (String line : new String(System.in.readAllBytes(), "UTF-8").split("\\n")) {
      String[] fields = line.split("\\t", -1);
      var headers = new TreeMap<String, String>(String.CASE_INSENSITIVE_ORDER);
      for (int at = 2; at < fields.length; at += 2) headers.put(fields[at], fields[at + 1]);
      System.out.println(verifier.invoke(null, Base64.getDecoder().decode(fields[1]), (UnaryOperator<String>) headers::get, fields[0]));
    }
  }
}`;

const script = (command, extension, driver) => ({
  file: (name, code) => [`${name}.${extension}`, code],
  others: () => ({ [`main.${extension}`]: driver }),
  run: [...command, `main.${extension}`],
});

const DRIVERS = {
  'Node.js': script([process.execPath], 'mjs', NODE),
  Python: script(['python3', '-W', 'error::SyntaxWarning', '-W', 'error::FutureWarning'], 'py', PYTHON),
  Go: {
    file: (name, code) => [`${name}/webhook.go`, code],
    others: (names) => ({ 'go.mod': 'module check\ngo 1.19\n', 'main.go': goMain(names) }),
    compile: () => ['go', 'build', '-o', 'main', '.'],
    run: ['./main'],
  },
  Ruby: script(['ruby', '--disable-gems'], 'rb', RUBY),
  PHP: script(['php', '-d', 'display_errors=stdout', '-d', 'error_reporting=-1'], 'php', PHP),
  Java: {
    file: (name, code) => [`${name}/Webhook.java`, `package ${name};\n${code}`],
    others: () => ({ 'Main.java': JAVA }),
    compile: (names) => ['javac', 'Main.java', ...names.map((name) => `${name}/Webhook.java`)],
    run: ['java', '-XX:TieredStopAtLevel=1', 'Main'],
  },
};

export const LANGUAGES = Object.keys(DRIVERS);

/** Compiles all of `codes` together. Gives a function that has the one at an index judge some requests. */
export async function prepareVerifiers(language, codes) {
  const { file, others, compile, run } = DRIVERS[language];
  const cwd = temporaryFolder();
  const names = codes.map((_, index) => `v${index}`);
  for (const [path, text] of [
    ...codes.map((code, index) => file(names[index], code)),
    ...Object.entries(others(names)),
  ]) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }

  async function output([command, ...args], input) {
    const running = startProcess(command, args, { cwd, input, env: { CGO_ENABLED: '0', GOPROXY: 'off' } });
    if ((await running.exited) !== 0) throw new Error(`${command} ${args.join(' ')} failed:\n${running.output()}`);
    return running.stdout();
  }

  if (compile) await output(compile(names));
  return async (index, requests) =>
    (await output([...run, names[index]], requests.map(asLine).join(''))).trim().split('\n');
}

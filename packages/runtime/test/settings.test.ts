import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '../../../test/support/servers.ts';
import { loadEnvFile, parseSettings } from '../src/index.ts';

test.each([
  ['PORT', 'eighty'],
  ['DATABASE_URL', 'mysql://user:hunter2@db/x'],
  ['HOOKLINE_ADMIN_KEY', 'hunter2'],
  ['HOOKLINE_ENCRYPTION_KEY', 'hunter2'],
  ['HOOKLINE_ALLOWED_CIDRS', '10.0.0.0/33'],
  ['HOOKLINE_POLICY', '{timeout_seconds: 5}'],
  ['HOOKLINE_POLICY', '{"timeout_seconds": 31}'],
  ['HOOKLINE_EGRESS_NO_PROXY', 'example.com:443'],
  ['HOOKLINE_EGRESS_NO_PROXY', '10.0.0'],
  ['HOOKLINE_EGRESS_PROXY_URL', 'http://me:2024#hunter2@proxy.example.com:3128'],
  ['SMTP_URL', 'smtp://me:25/hunter2@mail.example.com'],
  ['HOOKLINE_PUBLIC_URL', 'https://example.com/hooks?a=b'],
  ['HOOKLINE_KEEP_ALIVE_SECONDS', '0'],
  ['HOOKLINE_STRICT_EVENT_TYPES', 'maybe'],
])('%s=%s is refused by name, and the value is not repeated', (name, value) => {
  expect(() => parseSettings({ [name]: value })).toThrow(new RegExp(`^${name}(?!.*hunter2)`));
});

test.each([
  ['DATABASE_URL', 'postgres://me:2024#hunter2@db/x'],
  ['DATABASE_URL', 'postgres://me:12/hunter2==@db/x'],
  ['DATABASE_URL', 'postgres://me:a?hunter2@db/x'],
  ['DATABASE_URL', 'postgres://me:hunter2'],
  ['REDIS_URL', 'redis://default:12/hunter2=@cache'],
  ['REDIS_URL', 'redis://:a#hunter2@cache'],
  ['REDIS_URL', 'redis://:50%hunter2@cache'],
])('%s=%s is refused with the advice to encode its password', (name, value) => {
  expect(() => parseSettings({ [name]: value })).toThrow(new RegExp(`^${name}(?!.*hunter2).*percent-encode`));
});

test.each([
  ['DATABASE_URL', 'postgres://me:p@ss:50%x@db:5432/x'],
  ['DATABASE_URL', 'postgres://db:5432/x?user=me@example.com'],
  ['REDIS_URL', 'redis://:a%23b%25,c@one:1,two:2/0'],
])('%s=%s is taken as it is', (name, value) => {
  expect(parseSettings({ [name]: value })[name]).toBe(value);
});

test('spaces, an empty value and a trailing comma change nothing', () => {
  expect(
    parseSettings({ PORT: ' 9000 ', HOST: '', LOG_LEVEL: 'WARN', HOOKLINE_ALLOWED_CIDRS: '10.0.0.0/8, 10.1.1.1,' }),
  ).toEqual(parseSettings({ PORT: '9000', LOG_LEVEL: 'warn', HOOKLINE_ALLOWED_CIDRS: '10.0.0.0/8,10.1.1.1/32' }));
});

test('a .env file as Windows saves it is read, and the environment wins', () => {
  const path = join(temporaryFolder(), '.env');
  writeFileSync(
    path,
    '\uFEFFENV_FIRST=1\r\n# note\r\n\r\nexport ENV_JSON={"a":[1,2]}\r\nENV_QUOTED="a b"\r\nENV_SET=file\r\n',
  );
  process.env.ENV_SET = 'environment';
  loadEnvFile(path);
  expect(process.env).toMatchObject({
    ENV_FIRST: '1',
    ENV_JSON: '{"a":[1,2]}',
    ENV_QUOTED: 'a b',
    ENV_SET: 'environment',
  });
});

test.each([
  ['KEY', 'abc#def', 'abc#def'],
  ['FIRST_SIGN', '#abc', '#abc'],
  ['COLOUR', '{"accent_color":"#0a7d5a"} # green', '{"accent_color":"#0a7d5a"}'],
  ['OPEN_QUOTE', '`abc#def', '`abc#def'],
  ['IN_QUOTES', ' "a #b"# note', 'a #b'],
  ['NOTHING', ' # note', ''],
])('in .env, only a # after a space or a quoted value starts a comment: %s=%s', (name, written, value) => {
  const path = join(temporaryFolder(), '.env');
  writeFileSync(path, `\uFEFFENV_${name}=${written}\r\n`);
  loadEnvFile(path);
  expect(process.env[`ENV_${name}`]).toBe(value);
});

test("Hookline's own URLs win over those of another application, which are not even checked", () => {
  const own = { HOOKLINE_DATABASE_URL: 'postgres://db/hookline', HOOKLINE_REDIS_URL: 'redis://cache/1' };
  expect(parseSettings({ ...own, DATABASE_URL: 'mysql://db/shop', REDIS_URL: 'redis://cache/0' })).toMatchObject({
    DATABASE_URL: own.HOOKLINE_DATABASE_URL,
    REDIS_URL: own.HOOKLINE_REDIS_URL,
  });
  expect(() => parseSettings({ HOOKLINE_DATABASE_URL: 'mysql://db/shop' })).toThrow(/^HOOKLINE_DATABASE_URL: /);
});

test.each([
  ['SPACES', '   \n'],
  ['COMMENT', '  # note\n'],
  ['TAB', '\t'],
])('%s before a setting in .env drops nothing', (name, before) => {
  const path = join(temporaryFolder(), '.env');
  writeFileSync(path, `ENV_OTHER=1\n${before}ENV_${name}=kept\n`);
  loadEnvFile(path);
  expect(process.env[`ENV_${name}`]).toBe('kept');
});

test.each(['\uFEFF', ''])('a .env in UTF-16 is refused with the cause', (mark) => {
  const path = join(temporaryFolder(), '.env');
  writeFileSync(path, `${mark}PORT=1\r\n`, 'utf16le');
  expect(() => loadEnvFile(path)).toThrow('is not UTF-8');
});

test('a folder named .env is left alone', () => {
  const path = join(temporaryFolder(), '.env');
  mkdirSync(path);
  expect(() => loadEnvFile(path)).not.toThrow();
});

test("a port that Kubernetes has set to a Service's address is explained", () => {
  expect(() => parseSettings({ HOOKLINE_METRICS_PORT: 'tcp://10.0.0.1:9464' })).toThrow(
    /^HOOKLINE_METRICS_PORT: .*service links.*enableServiceLinks/,
  );
});

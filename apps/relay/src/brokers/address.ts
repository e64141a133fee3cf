import { wrongSource } from './broker.ts';

/** A source's URL in parts. Unlike `URL`, it takes a list of hosts. */
export interface Address {
  scheme: string;
  login: { username: string; password: string } | undefined;
  hosts: { name: string; port: number | undefined }[];
  /** Without its first slash, and still percent-encoded. */
  path: string;
  query: URLSearchParams;
}

const PARTS = /^([a-z]+):\/\/(?:([^/?#]*)@)?([^/?#@]+)(?:\/([^?#@]*))?(?:\?([^#@]*))?$/i;
const HOST = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i;

export const SOURCES = "expected kafka://host:port/topic, amqp://host/vhost?queue=name or an SQS queue's URL";
const ENCODING = 'In a password or a name, write / ? # @ % as %2F %3F %23 %40 %25.';

export function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw wrongSource(`it has a % that encodes nothing. ${ENCODING}`);
  }
}

/** No message quotes the URL, since any part of a malformed one may be the password. */
export function parseAddress(url: string): Address {
  const [, scheme, login, list, path = '', query] = PARTS.exec(url) ?? [];
  const hosts = list?.split(',').map((host) => HOST.exec(host.trim()));
  if (!scheme || !hosts?.every((host) => host !== null) || hosts.some(([, , , port]) => Number(port) > 65_535))
    throw wrongSource(`${SOURCES}. ${ENCODING}`);
  const [username = '', ...password] = login?.split(':') ?? [];
  return {
    scheme: scheme.toLowerCase(),
    login: login ? { username: decode(username), password: decode(password.join(':')) } : undefined,
    hosts: hosts.map(([, v6, name = '', port]) => ({ name: v6 ?? name, port: port ? Number(port) : undefined })),
    path: path.replace(/\/$/, ''),
    query: new URLSearchParams(query),
  };
}

/** A mistyped `group` would silently read the whole topic again. */
export function checkQuery({ query, scheme }: Address, known: string[]): void {
  if ([...query.keys()].some((name) => !known.includes(name)))
    throw wrongSource(`after its ?, a URL in ${scheme}:// takes only ${known.join(' and ')}.`);
}

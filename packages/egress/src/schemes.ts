const SCHEMES: Record<string, { port: number; secure: boolean } | undefined> = {
  'https:': { port: 443, secure: true },
  'http:': { port: 80, secure: false },
  'amqps:': { port: 5671, secure: true },
  'amqp:': { port: 5672, secure: false },
  'kafkas:': { port: 9093, secure: true },
  'kafka:': { port: 9092, secure: false },
};

export const hasKnownScheme = (url: URL): boolean => SCHEMES[url.protocol] !== undefined;
export const isSecure = (url: URL): boolean => SCHEMES[url.protocol]?.secure === true;
export const portOf = (url: URL): number => Number(url.port || SCHEMES[url.protocol]?.port);
export const schemeOf = (url: URL): string => url.protocol.slice(0, -1);
/** Without the brackets of an IPv6 address. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');

/** `URL` normalises only the hosts of the web's schemes. Gives nothing for one that is neither a name nor an address. */
export const normalHost = (host: string): string | undefined => URL.parse(`http://${host}`)?.hostname;

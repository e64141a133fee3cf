import { fenced, type Section } from '../markdown.ts';
import type { Reader } from '../reader.ts';

export function sourceAddresses({ sourceIps }: Reader): Section {
  return {
    title: 'Source addresses',
    blocks: [
      ...(sourceIps.length === 0
        ? ['We publish no fixed addresses at present. Once we do, `GET /source-ips` lists them, and needs no key.']
        : [
            'Requests come from these addresses. `GET /source-ips` has the same list, and needs no key.',
            fenced('text', sourceIps.join('\n')),
          ]),
      'An allowlist does not replace the signature. All our customers share the same addresses, and any of them could register your URL as an endpoint of their own.',
    ],
  };
}

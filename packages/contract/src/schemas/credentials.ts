import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { text, timestamp } from './fields.ts';

/** Space around a value comes from pasting it. */
const trimmed = (max: number): z.ZodPipe<z.ZodString, z.ZodString> => z.string().trim().pipe(text(1, max));
const clientAuthSchema = z.enum(['basic', 'basic_raw', 'body']);

export const oauth2FieldsSchema = z.strictObject({
  token_url: trimmed(LIMITS.urlLength),
  client_id: trimmed(1024),
  client_secret: trimmed(4096).describe('Stored encrypted, and never shown. A new `token_url` needs it again.'),
  scope: text(0, 2048).nullish().describe('Several are separated by spaces.'),
  audience: text(0, 2048).nullish(),
  resource: text(0, 2048).nullish().describe('What the token is for, as in RFC 8707.'),
  client_auth: clientAuthSchema
    .nullish()
    .describe('How the id and the secret are sent. `basic`, the default, form-encodes them, and `basic_raw` does not.'),
});

export const oauth2Schema = z.object({
  token_url: z.string(),
  client_id: z.string(),
  scope: z.string().nullable(),
  audience: z.string().nullable(),
  resource: z.string().nullable(),
  client_auth: clientAuthSchema,
});

const pem = text(1, 32_768).nullish();

export const tlsFieldsSchema = z.strictObject({
  client_cert: pem.describe('The client certificate in PEM, with its intermediates.'),
  client_key: pem.describe('Its private key in PEM, without a passphrase. Stored encrypted, and never shown.'),
  ca: pem.describe('Certificates in PEM that this endpoint trusts, beside the public authorities.'),
});

export const tlsSchema = z.object({
  subject: z.string().nullable().describe('Of the client certificate, as is `expires_at`.'),
  expires_at: timestamp.nullable(),
  authorities: z.array(z.object({ subject: z.string(), expires_at: timestamp })).describe('What `ca` holds.'),
});

export type OAuth2Fields = z.infer<typeof oauth2FieldsSchema>;
export type OAuth2Settings = z.infer<typeof oauth2Schema>;
export type TlsFields = z.infer<typeof tlsFieldsSchema>;
export type TlsSummary = z.infer<typeof tlsSchema>;

import { generateKeyPairSync, sign } from 'node:crypto';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';
import { listenOnLoopback } from './receiver.ts';

const CLIENT = { client_id: 'hookline', client_secret: 'a+secret/with:odd%characters~' };
const LOGIN_PAGE = `<!doctype html><link rel="icon" href="data:,"><title>Provider</title>
  <form method="post"><label>Login <input name="login"></label><button>Continue</button></form>`;
const newKey = () => generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey;

/**
 * A real OpenID Connect provider, with a login page of its own, since the built-in one loads fonts from the internet.
 * `groups` has each person's, by login. The groups and the email are only in the user info, as the standard has it.
 * `tamper` may change each ID token's claims, which are signed again; `intercept` may take over every request.
 */
export async function startIdentityProvider(groups) {
  const key = newKey();
  let handle;
  const server = createServer((request, response) => (idp.intercept ?? handle)(request, response));
  const issuer = `http://127.0.0.1:${await listenOnLoopback(server)}`;

  function resign(token) {
    const [header, claims] = token.split('.');
    const { otherKey, ...changed } = { ...JSON.parse(Buffer.from(claims, 'base64url').toString()), ...idp.tamper };
    const signed = `${header}.${Buffer.from(JSON.stringify(changed)).toString('base64url')}`;
    return `${signed}.${sign('sha256', Buffer.from(signed), otherKey ? newKey() : key).toString('base64url')}`;
  }

  async function logIn(provider, request, response) {
    if (request.method === 'GET') return response.writeHead(200, { 'content-type': 'text/html' }).end(LOGIN_PAGE);
    const accountId = new URLSearchParams(Buffer.concat(await request.toArray()).toString()).get('login');
    const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
    grant.addOIDCScope('openid email profile');
    const granted = { login: { accountId }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, accountId ? granted : { error: 'access_denied' });
  }

  const idp = {
    issuer,
    groups,
    tamper: undefined,
    intercept: undefined,
    settings: {
      HOOKLINE_OIDC_ISSUER: issuer,
      HOOKLINE_OIDC_CLIENT_ID: CLIENT.client_id,
      HOOKLINE_OIDC_CLIENT_SECRET: CLIENT.client_secret,
    },
    /** Starts to answer, once Hookline's public URL is known. */
    register(publicUrl) {
      const provider = new Provider(issuer, {
        clients: [{ ...CLIENT, redirect_uris: [`${publicUrl}/admin/oidc/callback`] }],
        jwks: { keys: [key.export({ format: 'jwk' })] },
        cookies: { keys: ['of the tests'] },
        claims: { email: ['email'], profile: ['groups'] },
        features: { devInteractions: { enabled: false } },
        pkce: { required: () => true },
        ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
        renderError: (context, error) => void (context.body = error),
        findAccount: (_context, sub) => ({
          accountId: sub,
          claims: () => ({ sub, email: `${sub}@example.com`, groups: idp.groups[sub] }),
        }),
      });
      provider.use(async (context, next) => {
        await next();
        if (idp.tamper && context.body?.id_token) context.body.id_token = resign(context.body.id_token);
      });
      const serve = provider.callback();
      handle = (request, response) =>
        request.url.startsWith('/interaction/') ? logIn(provider, request, response) : serve(request, response);
    },
    /** Logs in at the address that Hookline has sent a browser to, and gives the address that it comes back to. */
    async approve(address, login) {
      const cookies = new Map();
      let url = new URL(address);
      while (url.origin === issuer) {
        const form = url.pathname.startsWith('/interaction/') && {
          method: 'POST',
          body: new URLSearchParams({ login }),
        };
        const cookie = [...cookies.values()].join('; ');
        const { headers } = await fetch(url, { redirect: 'manual', headers: { cookie }, ...form });
        for (const line of headers.getSetCookie()) cookies.set(line.split('=')[0], line.split(';')[0]);
        url = new URL(headers.get('location'), url);
      }
      return url;
    },
  };
  return idp;
}

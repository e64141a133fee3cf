// All that is said to the OpenID Connect provider. Nothing but signing in waits for it.
import { publicUrl, requireSetting, type Settings } from '@hookline/runtime';
import { LRUCache } from 'lru-cache';
import * as oidc from 'openid-client';
import { explain, Refusal, refusesClient } from './refusal.ts';

export const START_PATH = '/admin/oidc/start';
export const CALLBACK_PATH = '/admin/oidc/callback';

const TIMEOUT_SECONDS = 5;
const DISCOVERY_KEPT_MS = 60_000;

/** What binds the provider's answer to the browser that asked. */
export interface Checks {
  state: string;
  nonce: string;
  verifier: string;
}

export interface Person {
  id: string;
  name: string;
  /** Missing if the provider sent no such claim. */
  groups: string[] | undefined;
}

type Claims = Record<string, unknown>;

export const newChecks = (): Checks => ({
  state: oidc.randomState(),
  nonce: oidc.randomNonce(),
  verifier: oidc.randomPKCECodeVerifier(),
});

/** A name with dots is a claim of that name, or else a path, such as `realm_access.roles`. One group may come as text. */
function groupsIn(claims: Claims, name: string): string[] | undefined {
  const value =
    claims[name] ?? name.split('.').reduce<unknown>((within, key) => (Object(within) as Claims)[key], claims);
  return value === undefined || value === null ? undefined : [value].flat().map(String);
}

/** HTTP Basic form-encodes the secret, which some providers do not undo. So it is used only where the body is not offered. */
function clientAuth(secret: string): oidc.ClientAuth {
  return (server, ...request) => {
    const takesBody = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    return (takesBody ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(secret)(server, ...request);
  };
}

export class Provider {
  /** Those who sign in together share one request. A failure is not kept. */
  readonly #discovered: LRUCache<'configuration', oidc.Configuration>;

  /** Half of the settings is a fault, and not "off": keys would go on opening the console. */
  static isWanted(settings: Settings): boolean {
    return Boolean(
      settings.HOOKLINE_OIDC_ISSUER ?? settings.HOOKLINE_OIDC_CLIENT_ID ?? settings.HOOKLINE_OIDC_CLIENT_SECRET,
    );
  }

  constructor(private readonly settings: Settings) {
    const issuer = new URL(requireSetting(settings, 'HOOKLINE_OIDC_ISSUER'));
    const id = requireSetting(settings, 'HOOKLINE_OIDC_CLIENT_ID');
    const auth = clientAuth(requireSetting(settings, 'HOOKLINE_OIDC_CLIENT_SECRET'));
    // The first checks the ID token's signature. The settings allow http only on loopback.
    const execute = [
      oidc.enableNonRepudiationChecks,
      ...(issuer.protocol === 'http:' ? [oidc.allowInsecureRequests] : []),
    ];
    this.#discovered = new LRUCache({
      max: 1,
      ttl: DISCOVERY_KEPT_MS,
      fetchMethod: () => oidc.discovery(issuer, id, undefined, auth, { execute, timeout: TIMEOUT_SECONDS }),
    });
  }

  get redirectUri(): string {
    return new URL(publicUrl(this.settings) + CALLBACK_PATH).href;
  }

  /** Where to send the browser. */
  signInUrl({ state, nonce, verifier }: Checks): Promise<URL> {
    const scopes = new Set(['openid', ...this.settings.HOOKLINE_OIDC_SCOPES.split(/[\s,]+/).filter(Boolean)]);
    return this.#ask(async (configuration) =>
      oidc.buildAuthorizationUrl(configuration, {
        redirect_uri: this.redirectUri,
        scope: [...scopes].join(' '),
        state,
        nonce,
        code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
        code_challenge_method: 'S256',
      }),
    );
  }

  /** Trades the code in the callback's query for the person that it stands for. */
  identify(query: string, { state, nonce, verifier }: Checks): Promise<Person> {
    const claimName = this.settings.HOOKLINE_OIDC_GROUPS_CLAIM;
    return this.#ask(async (configuration) => {
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await oidc.authorizationCodeGrant(configuration, new URL(this.redirectUri + query), checks);
      const token = tokens.claims() as oidc.IDToken;
      const groups = groupsIn(token, claimName);
      let info: Claims = {};
      if (!(groups && token.email) && configuration.serverMetadata().userinfo_endpoint) {
        info = await oidc.fetchUserInfo(configuration, tokens.access_token, token.sub).catch((error: unknown) => {
          // A name is worth no refusal.
          if (groups) return {};
          throw error;
        });
      }
      const names = [token.email, info.email, token.preferred_username, info.preferred_username];
      const name = names.find((each): each is string => typeof each === 'string' && each !== '') ?? token.sub;
      return { id: token.sub, name, groups: groups ?? groupsIn(info, claimName) };
    });
  }

  /** Checks what can be checked without a person: the discovery document, and the client's id and secret. */
  rehearse(): Promise<void> {
    return this.#ask(async (configuration) => {
      const server = configuration.serverMetadata();
      if (!server.authorization_endpoint || !server.token_endpoint || !server.jwks_uri)
        throw new Refusal(502, "The provider's discovery document lacks an address for signing in, tokens or keys.");
      const made = { code: oidc.randomState(), redirect_uri: this.redirectUri, code_verifier: newChecks().verifier };
      // A provider checks the client first, and then refuses the code.
      await oidc.genericGrantRequest(configuration, 'authorization_code', made).catch((error: unknown) => {
        const isAboutCode = error instanceof oidc.ResponseBodyError && /^invalid_(grant|request)$/.test(error.error);
        if (!isAboutCode || refusesClient(error)) throw error;
      });
    });
  }

  async #ask<Result>(question: (configuration: oidc.Configuration) => Promise<Result>): Promise<Result> {
    try {
      return await question(await this.#discovered.forceFetch('configuration'));
    } catch (error) {
      throw explain(error);
    }
  }
}

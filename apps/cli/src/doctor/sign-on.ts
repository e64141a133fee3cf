import { Provider } from '@hookline/api';
import type { Settings } from '@hookline/runtime';
import { check, type CheckResult, type Finding } from './finding.ts';

async function signOn(settings: Settings): Promise<CheckResult> {
  const provider = new Provider(settings);
  await provider.rehearse();
  if (settings.HOOKLINE_OIDC_ROLES.length === 0)
    return ['fail', 'HOOKLINE_OIDC_ROLES gives no group a role, so nobody can sign in.'];
  const found = `The provider accepts the client. It must allow the redirect URI ${provider.redirectUri}`;
  return settings.HOOKLINE_PUBLIC_URL ? ['ok', found] : ['warn', `HOOKLINE_PUBLIC_URL is not set. ${found}`];
}

/** It has nothing to say while single sign-on is off. */
export async function checkSignOn(settings: Settings): Promise<Finding[]> {
  return Provider.isWanted(settings) ? [await check('single sign-on', () => signOn(settings))] : [];
}

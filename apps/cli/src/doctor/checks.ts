import type { Settings } from '@hookline/runtime';
import { check, type Finding, type CheckResult } from './finding.ts';
import { checkMail } from './mail.ts';
import { checkPostgres } from './postgres.ts';
import { checkProxies } from './proxies.ts';
import { checkRedis } from './redis.ts';
import { checkSignOn } from './sign-on.ts';

function adminKey({ HOOKLINE_ADMIN_KEY: key }: Settings): CheckResult {
  return key ? ['ok', 'It is set.'] : ['warn', 'HOOKLINE_ADMIN_KEY is not set. `hookline api` needs it.'];
}

export async function runChecks(settings: Settings): Promise<Finding[]> {
  const findings = await Promise.all([
    checkPostgres(settings),
    check('admin key', () => adminKey(settings)),
    checkRedis(settings),
    checkMail(settings),
    checkProxies(settings),
    checkSignOn(settings),
  ]);
  return findings.flat();
}

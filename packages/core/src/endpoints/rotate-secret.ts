import { invalid, type RotateSecret } from '@hookline/contract';
import type { EndpointRow, WorkspaceRow } from '@hookline/db';
import { addSeconds } from '@hookline/runtime';
import { newSecret, signsTwice } from '@hookline/signing/formats';
import type { Context } from '../context.ts';
import { holdFormat } from '../formats/find-format.ts';
import { policyOf } from '../workspaces/policy.ts';
import { withNewVersion } from '../workspaces/versioned-change.ts';
import { requireEndpoint } from './find-endpoint.ts';
import { retireSecret } from './retired-secrets.ts';
import { saveEndpoint } from './save-endpoint.ts';
import { checkOwnSecret, NO_PREVIOUS_SECRET, shownSecret, storedSecret, type Author } from './secrets.ts';

/**
 * Replaces the secret. The old one signs too until `overlapEnd`. There is one old secret at most, so a caller who has
 * lost the answer to a rotation asks with `keep_previous`, which keeps the secret that the receiver still has.
 */
export function rotateSecret(
  context: Context,
  workspace: WorkspaceRow,
  id: string,
  request: RotateSecret,
  author: Author,
): Promise<{ endpoint: EndpointRow; secret: string | null; overlapEnd: Date }> {
  const policy = policyOf(context, workspace);
  return withNewVersion(context.db, workspace.key, async (tx) => {
    const before = await requireEndpoint(tx, workspace.key, id);
    const now = context.clock.now();
    const format = await holdFormat(tx, before.format, 'format');
    if (request.secret !== undefined) checkOwnSecret(request.secret, format, author);
    const secret = request.secret ?? newSecret(format, policy.secret_prefix);
    if (request.overlap_seconds && !signsTwice(format)) {
      throw invalid(
        'overlap_seconds',
        `the ${before.format} format has room for one signature, so the old secret ends at once; send 0, or leave this out`,
      );
    }
    const overlapSeconds = signsTwice(format) ? request.overlap_seconds : 0;
    const keptUntil =
      request.keep_previous && before.previousSecretExpiresAt && before.previousSecretExpiresAt > now
        ? before.previousSecretExpiresAt
        : undefined;
    const overlapEnd =
      keptUntil && overlapSeconds === undefined
        ? keptUntil
        : addSeconds(now, overlapSeconds ?? policy.rotation_overlap_seconds);
    const replaced = keptUntil ? {} : { previousSecret: before.secret, previousPublicKey: before.publicKey };
    await retireSecret(tx, context.keyring, before);
    await saveEndpoint(tx, id, {
      ...storedSecret(context.keyring, id, format, secret),
      ...(overlapEnd > now ? { ...replaced, previousSecretExpiresAt: overlapEnd } : NO_PREVIOUS_SECRET),
    });
    return { endpoint: await requireEndpoint(tx, workspace.key, id), secret: shownSecret(format, secret), overlapEnd };
  });
}

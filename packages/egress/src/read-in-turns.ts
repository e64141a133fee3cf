import { inSlices, type Sliced } from '@hookline/runtime';

/**
 * Answers are read in a line of their own. Behind the workspace's handshakes and templates, a 200 that has arrived could wait
 * until its attempt times out, and the event would be sent again. An idle connection that has closed would also look open.
 */
export function readInTurns(workspaceKey: number, read: Sliced<void>): Promise<void> {
  return inSlices(workspaceKey, read, `answers of ${workspaceKey}`);
}

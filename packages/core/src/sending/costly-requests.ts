// The gate budgets a request by the size of its payload. A template can make far more of it: a scan of the whole
// payload for one value, or a body of 2 MiB from a kilobyte. So such requests share the worker's time and memory here.
import { FairLimiter, inSlices, type Release, type Sliced } from '@hookline/runtime';

const MIB = 1024 * 1024;
/** Slots alone bound what a body may grow by up to this, as they bound small payloads. */
const FREE_BYTES = 32 * 1024;
const ROOM = { total: 64 * MIB, perOwner: 8 * MIB };
/** Short, because the endpoint's settings were read before the wait. */
const MAX_WAIT_MS = 250;
/** Of the large payloads that are being rendered. Each takes many times its size until that has ended. */
const AT_WORK = { total: 4 * MIB, perOwner: MIB };
const MAX_WORK_WAIT_MS = 2000;

export class CostlyRequests {
  readonly #room = new FairLimiter(ROOM);
  readonly #atWork = new FairLimiter(AT_WORK);

  /**
   * Calls `write` when it is the workspace's turn, and finds room for the bytes by which the body has outgrown its
   * payload. Gives nothing if there is no room now. A body that needs room is written again once it has it, so that
   * none waits in memory.
   */
  async write<Written extends { grownBy: number }>(
    workspaceKey: number,
    payloadBytes: number,
    write: () => Sliced<Written>,
  ): Promise<(Written & { release?: Release }) | undefined> {
    if (payloadBytes <= FREE_BYTES) return this.#writeWithRoom(workspaceKey, write);
    const endWork = await this.#atWork.acquire(workspaceKey, payloadBytes, MAX_WORK_WAIT_MS);
    return endWork && this.#writeWithRoom(workspaceKey, write).finally(endWork);
  }

  async #writeWithRoom<Written extends { grownBy: number }>(
    workspaceKey: number,
    write: () => Sliced<Written>,
  ): Promise<(Written & { release?: Release }) | undefined> {
    function* writeIfFree(): Sliced<Written | number> {
      const written = yield* write();
      return written.grownBy > FREE_BYTES ? written.grownBy : written;
    }
    const first = await inSlices(workspaceKey, writeIfFree());
    if (typeof first !== 'number') return first;
    const release = await this.#room.acquire(workspaceKey, first, MAX_WAIT_MS);
    try {
      return release && { ...(await inSlices(workspaceKey, write())), release };
    } catch (error) {
      release?.();
      throw error;
    }
  }
}

// Runs before `test:upgrade`, whose files would otherwise each build the releases on a new machine.
import { buildRelease, RELEASES } from '../../bench/release.ts';

for (const release of RELEASES) buildRelease(release);

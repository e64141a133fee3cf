import type { ReactNode } from 'react';
import { ChoiceFilter } from '../../components/Filters.tsx';

/** A deleted endpoint misses nothing. */
export function StatusFilter({ isDeleted }: { isDeleted?: boolean }): ReactNode {
  return (
    <ChoiceFilter name="status" label="Status">
      <option value="">Any</option>
      <option value="delivered">Delivered</option>
      <option value="pending">Pending or retrying</option>
      <option value="failed">Failed</option>
      {!isDeleted && <option value="missing">Missing events</option>}
    </ChoiceFilter>
  );
}

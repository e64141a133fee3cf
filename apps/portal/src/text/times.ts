const DAY = { month: 'short', day: 'numeric' } as const;
const CLOCK = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;

const format = (time: string, options: Intl.DateTimeFormatOptions): string =>
  new Date(time).toLocaleString('en', options);

export const formatDay = (time: string): string => format(time, DAY);
export const formatClock = (time: string): string => format(time, CLOCK);

export function formatTime(time: string): string {
  const thisYear = new Date(time).getFullYear() === new Date().getFullYear();
  return format(time, { ...DAY, ...CLOCK, second: '2-digit', year: thisYear ? undefined : 'numeric' });
}

/** A time as a `date` and a `time` input hold it: in the reader's own zone. */
export interface LocalTime {
  day: string;
  clock: string;
}

export function toLocalTime(time: string, withSeconds = false): LocalTime {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return { day: '', clock: '' };
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString();
  return { day: local.slice(0, 10), clock: local.slice(11, withSeconds ? 19 : 16) };
}

/** A day alone means its start. Empty without a day. */
export function fromLocalTime({ day, clock }: LocalTime): string {
  const date = new Date(`${day}T${clock || '00:00'}`);
  return Number.isNaN(date.getTime()) ? '' : date.toISOString();
}

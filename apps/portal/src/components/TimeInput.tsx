import { useState, type ReactNode } from 'react';
import { fromLocalTime, toLocalTime, type LocalTime } from '../text/times.ts';

interface TimeInputProps {
  label: string;
  /** In a form: the field that its faults belong to. There it takes seconds too. */
  name?: string;
  /** ISO text, or empty. */
  value: string;
  onChange: (value: string) => void;
}

const today = (): string => toLocalTime(new Date().toISOString()).day;

/** Two inputs, since a single `datetime-local` one has no value until its time is filled in too. */
export function TimeInput({ label, name, value, onChange }: TimeInputProps): ReactNode {
  const withSeconds = name !== undefined;
  const [typed, setTyped] = useState(() => toLocalTime(value, withSeconds));
  // What was typed gives way when the value changes for another reason, such as "Clear".
  const [seen, setSeen] = useState(value);
  if (seen !== value) {
    setSeen(value);
    if (fromLocalTime(typed) !== value) setTyped(toLocalTime(value, withSeconds));
  }
  const change = (part: Partial<LocalTime>): void => {
    setTyped({ ...typed, ...part });
    onChange(fromLocalTime({ ...typed, ...part }));
  };
  return (
    <div className="time-input">
      <input
        type="date"
        name={name}
        ref={(input) => input?.setCustomValidity(typed.clock && !typed.day ? 'Pick a day, or clear the time.' : '')}
        aria-label={`${label}: day`}
        max="9999-12-30"
        value={typed.day}
        onChange={(event) => change({ day: event.target.value })}
      />
      <input
        type="time"
        name={name}
        step={withSeconds ? 1 : undefined}
        aria-label={`${label}: time`}
        value={typed.clock}
        // A time without a day would be ignored.
        onChange={({ target }) => change({ clock: target.value, day: typed.day || (target.value && today()) })}
      />
    </div>
  );
}

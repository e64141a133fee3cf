import { use, useId, useState, type ComponentProps, type ReactNode } from 'react';
import { FormFault } from './Form.tsx';

interface Labelled {
  name: string;
  label: ReactNode;
  hint?: ReactNode;
}

interface Wiring {
  id: string;
  name: string;
  'aria-describedby': string | undefined;
  'aria-invalid': boolean;
}

function FaultText({ name, id }: { name: string; id?: string }): ReactNode {
  const fault = use(FormFault);
  return (
    fault?.name === name && (
      <p id={id} role="alert" className="fault">
        {fault.text}
      </p>
    )
  );
}

function Field({ name, label, hint, children }: Labelled & { children: (wiring: Wiring) => ReactNode }): ReactNode {
  const id = useId();
  const isWrong = use(FormFault)?.name === name;
  const notes = [isWrong && `${id}-fault`, hint && `${id}-hint`].filter((each) => typeof each === 'string').join(' ');
  return (
    <div className="field" data-field={name}>
      <label htmlFor={id}>{label}</label>
      {children({ id, name, 'aria-describedby': notes || undefined, 'aria-invalid': isWrong })}
      <FaultText name={name} id={`${id}-fault`} />
      {hint && (
        <p id={`${id}-hint`} className="hint">
          {hint}
        </p>
      )}
    </div>
  );
}

/** A field that followed the stored value as it is read again would look edited to its form. */
function useFirst<Value>(value: Value): Value {
  return useState(value)[0];
}

export function Input({ name, label, hint, ...input }: Labelled & ComponentProps<'input'>): ReactNode {
  const defaultValue = useFirst(input.defaultValue);
  return (
    <Field name={name} label={label} hint={hint}>
      {(wiring) => (
        <input
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          {...wiring}
          {...input}
          defaultValue={defaultValue}
        />
      )}
    </Field>
  );
}

export function TextArea({ name, label, hint, ...area }: Labelled & ComponentProps<'textarea'>): ReactNode {
  const defaultValue = useFirst(area.defaultValue);
  return (
    <Field name={name} label={label} hint={hint}>
      {(wiring) => (
        <textarea rows={3} autoCapitalize="off" spellCheck={false} {...wiring} {...area} defaultValue={defaultValue} />
      )}
    </Field>
  );
}

export function Select({ name, label, hint, ...select }: Labelled & ComponentProps<'select'>): ReactNode {
  return (
    <Field name={name} label={label} hint={hint}>
      {(wiring) => <select {...wiring} {...select} />}
    </Field>
  );
}

/** A checkbox, or with `type="radio"` a radio button. */
export function Choice({ label, hint, hidden, ...input }: Labelled & ComponentProps<'input'>): ReactNode {
  const defaultChecked = useFirst(input.defaultChecked);
  return (
    <label className="choice" hidden={hidden}>
      <input type="checkbox" {...input} defaultChecked={defaultChecked} />
      <span>
        {label} {hint && <span className="hint">{hint}</span>}
      </span>
    </label>
  );
}

/** Fields that the API knows under one name. */
export function Group({ name, label, hint, children }: Labelled & { children: ReactNode }): ReactNode {
  return (
    <fieldset data-field={name}>
      <legend>{label}</legend>
      {children}
      <FaultText name={name} />
      {hint && <p className="hint">{hint}</p>}
    </fieldset>
  );
}

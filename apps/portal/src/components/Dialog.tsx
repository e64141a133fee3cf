import { useEffect, useId, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { LEAST_ACTION_MS } from '../api/queries.ts';
import { Form, type FormProps } from './Form.tsx';
import { useIsHeld } from './holds.ts';

interface DialogProps {
  title: string;
  className?: string;
  /** Without it, the reader cannot close the dialog. */
  onClose?: () => void;
  children: (close: () => void) => ReactNode;
}

/** Open for as long as it is rendered. The browser keeps the focus inside, and gives it back on `close`. */
export function Dialog({ title, className, onClose, children }: DialogProps): ReactNode {
  const [dialog, setDialog] = useState<HTMLDialogElement | null>(null);
  const titleId = useId();
  const isLocked = useIsHeld('answer') || !onClose;
  const openedAt = useRef(0);
  useEffect(() => {
    openedAt.current = Date.now();
    dialog?.showModal();
  }, [dialog]);
  // The Enter that opened it may come twice. The second is no answer to what nobody has read yet.
  const ignoreEarlyEnter = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && Date.now() - openedAt.current < LEAST_ACTION_MS) event.preventDefault();
  };
  return (
    <dialog
      ref={setDialog}
      className={className}
      aria-labelledby={titleId}
      onClose={onClose}
      onKeyDown={ignoreEarlyEnter}
      onInput={() => (openedAt.current = 0)}
      closedby={isLocked ? 'none' : 'closerequest'}
      // For browsers that do not know `closedby`.
      onCancel={(event) => isLocked && event.preventDefault()}
    >
      <div className="stack">
        <h2 id={titleId}>{title}</h2>
        {children(() => dialog?.close())}
      </div>
    </dialog>
  );
}

interface DialogButtonProps extends Omit<DialogProps, 'onClose' | 'className'> {
  label: string;
  className?: string;
}

export function DialogButton({ label, className, ...dialog }: DialogButtonProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" className={className} onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && <Dialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}

/** A button for what cannot be undone, which asks first. */
export function ConfirmButton({ label, title, ...form }: FormProps & { label: string; title: string }): ReactNode {
  return (
    <DialogButton label={label} title={title} className="danger">
      {(close) => <Form {...form} danger onCancel={close} />}
    </DialogButton>
  );
}

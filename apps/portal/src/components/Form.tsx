import { HooklineError } from '@hookline/client';
import { createContext, useEffect, useRef, useState, type ReactNode, type SubmitEvent } from 'react';
import { isRefusal } from '../api/errors.ts';
import { useAction } from '../api/queries.ts';
import { faultText, FieldError, fieldOf } from '../text/faults.ts';
import { Entries, Question } from './entries.ts';
import { ErrorNotice } from './ErrorNotice.tsx';
import { useHold } from './holds.ts';
import { Notice } from './Notice.tsx';

interface Fault {
  name: string;
  text: string;
}

/** The form's error, if it is about one of its fields. */
export const FormFault = createContext<Fault | undefined>(undefined);

export interface FormProps {
  submit: string;
  danger?: boolean;
  /** Said after a success, by a form that stays in view. */
  done?: string;
  onSubmit: (entries: Entries) => Promise<unknown>;
  onCancel?: () => unknown;
  /** The word for leaving, where "Cancel" could be taken for the form's own action. */
  cancel?: string;
  children: ReactNode;
}

/** The field named as the API's path, or as its start: `events[2]` is in `events`. A policy's fields go by their own names. */
function fieldAt(form: HTMLFormElement, path = ''): HTMLElement | undefined {
  const wanted = `${path.replace(/^policy\./, '').replace('[', '.')}.`;
  const fields = [...form.querySelectorAll<HTMLElement>('[data-field]')];
  return fields.findLast(({ dataset }) => wanted.startsWith(`${dataset.field}.`));
}

function reveal(field: HTMLElement): void {
  for (let fold = field.closest('details'); fold; fold = fold.parentElement!.closest('details')) fold.open = true;
  field.querySelector<HTMLElement>('input, select, textarea')?.focus();
}

export function Form({ submit, danger, done, onSubmit, onCancel, cancel = 'Cancel', children }: FormProps): ReactNode {
  const element = useRef<HTMLFormElement>(null);
  const saved = useRef<FormData[]>([]);
  const [isEdited, setIsEdited] = useState(false);
  // The action stays pending for longer, while the page is read again. By then, leaving loses nothing.
  const [awaitsAnswer, setAwaitsAnswer] = useState(false);
  // A question or a success is about what was sent, and the reader may have typed on while it was under way.
  const [isAsSent, setIsAsSent] = useState(true);
  const [fault, setFault] = useState<Fault>();
  useEffect(() => {
    saved.current = [new FormData(element.current!)];
  }, []);

  const action = useAction(async ({ form, data }: { form: HTMLFormElement; data: FormData }) => {
    setFault(undefined);
    try {
      // The browser's own check would say nothing of a field that is folded away.
      const invalid = form.querySelector<HTMLInputElement>(':is(input, select, textarea):invalid');
      if (invalid) throw new FieldError(invalid.name, invalid.validationMessage);
      await onSubmit(new Entries(data, saved.current));
      saved.current = [data];
      setIsEdited(false);
    } catch (error) {
      if (error instanceof HooklineError && !isRefusal(error)) saved.current = [...saved.current, data];
      const field = fieldAt(form, fieldOf(error as Error));
      if (field) {
        setFault({ name: field.dataset.field!, text: faultText(error as Error) });
        reveal(field);
      }
      throw error;
    } finally {
      setAwaitsAnswer(false);
    }
  });
  useHold('input', isEdited);
  useHold('answer', awaitsAnswer);

  const send = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const form = event.currentTarget;
    if (action.isPending) return;
    setIsAsSent(true);
    setAwaitsAnswer(true);
    action.mutate({ form, data: new FormData(form, event.nativeEvent.submitter) });
  };
  const question = action.error instanceof Question ? action.error : undefined;
  const noteEdit = (): void => {
    setIsEdited(true);
    setIsAsSent(false);
  };

  return (
    <form ref={element} className="stack" noValidate onSubmit={send} onInput={noteEdit}>
      <FormFault value={fault}>{children}</FormFault>
      {!fault && !question && <ErrorNotice error={action.error} />}
      <div className="row">
        <button className={danger ? 'primary danger' : 'primary'} aria-disabled={action.isPending}>
          {submit}
        </button>
        {onCancel && (
          <button
            type="button"
            ref={focusIfOnlyAsked}
            aria-disabled={action.isPending}
            onClick={() => action.isPending || onCancel()}
          >
            {cancel}
          </button>
        )}
        <span role="status" className="muted">
          {isAsSent && action.isSuccess && done}
        </span>
      </div>
      {/* After the first button, which is the one that Enter presses. */}
      {isAsSent && question && (
        <Notice
          tone="warning"
          role="alert"
          title="Nothing has been done yet"
          actions={
            <button name="confirmed" value={question.message} className="primary danger" ref={showQuestion}>
              {question.answer}
            </button>
          }
        >
          <p>{question.message}</p>
        </Notice>
      )}
    </form>
  );
}

function showQuestion(button: HTMLElement | null): void {
  button?.scrollIntoView({ block: 'nearest' });
}

/** A dialog with nothing to type in is a question, and starts on its safe answer. */
function focusIfOnlyAsked(button: HTMLButtonElement | null): void {
  if (!button?.closest('dialog') || button.form?.querySelector('textarea, input:not([type=checkbox], [type=radio])'))
    return;
  // The first is for a dialog that is yet to open, and the second for one that is open.
  button.autofocus = true;
  button.focus();
}

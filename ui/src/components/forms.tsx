import { cloneElement, createContext, use, useId, type ReactElement, type ReactNode } from "react";
import { t } from "../i18n";
import { Dialog } from "./Dialog";
import { ErrorNotice } from "./feedback";
import { useTask, type Task } from "./useTask";

const FormTask = createContext<Task | null>(null);

interface FormProps {
  /** Gets the named controls' values. Its error is shown above the submit button. */
  onSubmit: (fields: Record<string, string>, form: HTMLFormElement) => Promise<unknown>;
  children: ReactNode;
}

export function Form({ onSubmit, children }: FormProps) {
  const task = useTask();
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        const form = event.currentTarget;
        const fields = Object.fromEntries(new FormData(form)) as Record<string, string>;
        task.run(() => onSubmit(fields, form));
      }}
    >
      <FormTask value={task}>{children}</FormTask>
    </form>
  );
}

interface SubmitProps {
  danger?: boolean;
  /** In a dialog without fields, Enter then submits. */
  autoFocus?: boolean;
  onCancel?: () => void;
  cancelLabel?: string;
  children: ReactNode;
}

/** A double click submits once, also where the next form takes this one's place. */
export function Submit({ danger, autoFocus, onCancel, cancelLabel = t.cancel, children }: SubmitProps) {
  const task = use(FormTask);
  return (
    <>
      <ErrorNotice error={task?.error} />
      <div className="actions">
        <button
          type="submit"
          className={danger ? "button destructive" : "button primary"}
          aria-disabled={task?.busy || undefined}
          data-autofocus={autoFocus || undefined}
          onClick={(event) => event.detail > 1 && event.preventDefault()}
        >
          {children}
        </button>
        {onCancel && (
          <button type="button" className="button" onClick={onCancel}>
            {cancelLabel}
          </button>
        )}
      </div>
    </>
  );
}

interface FieldProps {
  label: string;
  hint?: string;
  children: ReactElement<{ id?: string; "aria-describedby"?: string }>;
}

export function Field({ label, hint, children }: FieldProps) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {cloneElement(children, { id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface ToggleProps {
  label: string;
  hint?: string;
  checked: boolean;
  disabled?: boolean;
  onChange: (on: boolean) => void;
}

export function Toggle({ label, hint, checked, disabled, onChange }: ToggleProps) {
  const id = useId();
  return (
    <label className="toggle">
      <input
        type="checkbox"
        role="switch"
        aria-labelledby={id}
        aria-describedby={hint ? `${id}-hint` : undefined}
        checked={checked}
        disabled={disabled}
        onChange={(event) => onChange(event.target.checked)}
      />
      <span>
        <span id={id}>{label}</span>
        {hint && <small id={`${id}-hint`}>{hint}</small>}
      </span>
    </label>
  );
}

interface ConfirmProps {
  title: string;
  text: string;
  action: string;
  onConfirm: FormProps["onSubmit"];
  onClose: () => void;
  children?: ReactNode;
}

/** Asks before something that cannot be undone. */
export function Confirm({ title, text, action, onConfirm, onClose, children }: ConfirmProps) {
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={(fields, form) => onConfirm(fields, form).then(onClose)}>
        <p>{text}</p>
        {children}
        <Submit danger onCancel={onClose}>
          {action}
        </Submit>
      </Form>
    </Dialog>
  );
}

/** The items of a list as people type it, with commas or semicolons between them. A saved one that holds a comma stays whole. */
export function listOf(text = "", saved: string[] = []): string[] {
  const whole = saved.filter((item) => /[,;]/.test(item) && text.includes(item));
  const rest = whole.reduce((left, item) => left.replace(item, ""), text);
  return [...whole, ...rest.split(/[,;\n]/).flatMap((item) => item.trim() || [])];
}

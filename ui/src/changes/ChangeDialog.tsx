import { Download } from "lucide-react";
import { useEffect, useEffectEvent, useState, type ReactNode } from "react";
import { ApiError, query, send } from "../api/client";
import type { Schemas } from "../api/schema";
import { CopyButton } from "../components/Code";
import { Dialog } from "../components/Dialog";
import { ErrorNotice, Loaded, Notice } from "../components/feedback";
import { Form, Submit } from "../components/forms";
import { t } from "../i18n";
import { Diff } from "./Diff";

/** What every route that changes files answers, among other things. */
export type Outcome = Pick<
  Schemas["AppAgentPage"],
  "saved" | "diff" | "base" | "files" | "variables" | "unsavable" | "redacted"
>;

export interface ChangeRequest {
  method: "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  body?: object;
}

type Parameters = Record<string, string | number | undefined>;

interface Props<T> {
  title: string;
  /** It is read once, when the dialog opens. */
  request: ChangeRequest;
  /** The dialog closes afterwards. */
  onSaved: (answer: T & Outcome) => unknown;
  /** Takes the place of the error if someone has changed the files. The dialog closes afterwards. */
  onConflict?: () => unknown;
  onClose: () => void;
  /** Further parameters of the save, by which the person agrees to what the preview said. */
  consent?: (preview: T & Outcome) => Parameters;
  confirm?: string;
  danger?: boolean;
  /** Notes above the diff, which may depend on the preview. */
  children?: ReactNode | ((preview: T & Outcome) => ReactNode);
}

/** Shows what a request would change in the project's files, and saves that or offers it as a patch. */
export function ChangeDialog<T = object>({
  title,
  onSaved,
  onConflict,
  onClose,
  confirm,
  danger,
  children,
  ...props
}: Props<T>) {
  const [request] = useState(props.request);
  const [preview, setPreview] = useState<{ data?: T & Outcome; error?: Error }>({});
  const ask = async (parameters: Parameters) => {
    const added = query(parameters).replace("?", request.path.includes("?") ? "&" : "?");
    try {
      return await send<T & Outcome>(request.method, request.path + added, request.body);
    } catch (error) {
      if (!(onConflict && error instanceof ApiError && error.code === "conflict")) throw error;
      await onConflict();
      onClose();
      return undefined;
    }
  };
  const load = useEffectEvent(() =>
    ask({ preview: "true" }).then(
      (data) => setPreview({ data }),
      (error: Error) => setPreview({ error }),
    ),
  );
  useEffect(() => void load(), []);
  const save = async (shown: T & Outcome) => {
    const answer = await ask({ base: shown.base, ...props.consent?.(shown) });
    if (!answer?.saved) return setPreview({ data: answer });
    await onSaved(answer);
    onClose();
  };
  if (preview.error) {
    return (
      <Dialog title={title} onClose={onClose} wide>
        <Form onSubmit={() => Promise.resolve(onClose())}>
          <ErrorNotice error={preview.error} />
          <Submit>{t.back}</Submit>
        </Form>
      </Dialog>
    );
  }
  return (
    <Dialog title={title} onClose={onClose} wide>
      <Loaded from={preview}>
        {(outcome) => (
          <Form onSubmit={() => save(outcome)}>
            {outcome.unsavable && <Notice tone="warning">{t.changes.unsavable[outcome.unsavable]}</Notice>}
            {typeof children === "function" ? children(outcome) : children}
            <Diff text={outcome.diff ?? ""} />
            {!outcome.diff && !outcome.variables && <p className="muted">{t.changes.nothing}</p>}
            {outcome.variables && (
              <p>{(outcome.unsavable ? t.changes.setVariables : t.changes.variables)(outcome.variables.join(", "))}</p>
            )}
            {outcome.unsavable ? (
              <Patch outcome={outcome} />
            ) : (
              <Submit danger={danger} onCancel={onClose}>
                {confirm ?? t.changes.save}
              </Submit>
            )}
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}

function Patch({ outcome: { diff, redacted } }: { outcome: Outcome }) {
  if (!diff) return null;
  return (
    <>
      <p className="muted small">{redacted ? t.changes.byHand : t.changes.howToApply}</p>
      <div className="actions">
        <a
          className="button primary"
          download="werk.patch"
          href={`data:text/x-diff;charset=utf-8,${encodeURIComponent(diff)}`}
        >
          <Download /> {t.changes.download}
        </a>
        <CopyButton text={diff} />
      </div>
    </>
  );
}

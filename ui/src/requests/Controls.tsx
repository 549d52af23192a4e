import { Check, Pencil, X } from "lucide-react";
import { useState } from "react";
import { ApiError } from "../api/client";
import type { Request, Verdict } from "../api/journal";
import { useSession } from "../api/session";
import { ErrorNotice } from "../components/feedback";
import { useTask } from "../components/useTask";
import { ConnectForm } from "../connections/ConnectForm";
import { useConnections, type Connectable } from "../connections/connections";
import { t } from "../i18n";
import { decide, type ControlProps } from "./decide";
import { DecideButton } from "./DecideButton";
import { TooLate } from "./Decided";
import { DenyForm } from "./DenyForm";
import { EditDialog } from "./EditDialog";
import { QuestionForm } from "./QuestionForm";

interface Props {
  request: Request;
  /** Called after an attempt to decide, whatever came of it. */
  onAttempt?: () => Promise<unknown>;
}

/** What settles a request. Once it is decided they stay in place, switched off, with whatever was typed into them. */
export function Controls({ request, onAttempt }: Props) {
  const { user } = useSession();
  const [mode, setMode] = useState<"deny" | "edit">();
  const [refused, setRefused] = useState(false);
  const back = () => setMode(undefined);
  const onVerdict = async (verdict: Verdict) => {
    try {
      await decide(request, verdict);
      back();
    } catch (error) {
      if (error instanceof ApiError && error.code === "decided") setRefused(true);
      throw error;
    } finally {
      await onAttempt?.().catch(() => {}); // The stream brings the change too.
    }
  };
  const { decision, kind } = request;
  const overtaken = refused || decision?.by?.id !== user.id;
  return (
    <>
      {overtaken && <TooLate request={request} />}
      <fieldset className="controls" disabled={Boolean(decision)}>
        {kind === "question" && <QuestionForm request={request} onVerdict={onVerdict} />}
        {request.connect && <ConnectAccount to={request.connect} onVerdict={onVerdict} onAttempt={onAttempt} />}
        {kind === "unknown_outcome" && <UnknownOutcome request={request} onVerdict={onVerdict} />}
        {kind === "approval" && mode === "deny" && <DenyForm onDeny={onVerdict} onCancel={back} />}
        {kind === "approval" && mode !== "deny" && (
          <Approval request={request} onVerdict={onVerdict} onMode={setMode} />
        )}
      </fieldset>
      {mode === "edit" && <EditDialog request={request} onVerdict={onVerdict} onClose={back} />}
    </>
  );
}

function Approval({ onVerdict, onMode }: ControlProps & { onMode: (mode: "deny" | "edit") => void }) {
  const task = useTask();
  return (
    <>
      <ErrorNotice error={task.error} />
      <div className="actions">
        <DecideButton
          task={task}
          className="button primary"
          shortcut="a"
          decide={() => onVerdict({ decision: "approve" })}
        >
          <Check /> {t.requests.approve}
        </DecideButton>
        <button type="button" className="button" data-key="e" onClick={() => onMode("edit")}>
          <Pencil /> {t.edit}
        </button>
        <button type="button" className="button" data-key="d" onClick={() => onMode("deny")}>
          <X /> {t.requests.deny}
        </button>
      </div>
    </>
  );
}

function ConnectAccount({
  to,
  onVerdict,
  onAttempt,
}: { to: Connectable } & Pick<Props & ControlProps, "onVerdict" | "onAttempt">) {
  const task = useTask();
  // The system's address or kind of login may have changed since the request was made.
  const present = useConnections().data?.find(({ name }) => name === to.name);
  return (
    <>
      <ErrorNotice error={task.error} />
      <ConnectForm
        to={present ?? to}
        onConnected={async () => onAttempt?.()}
        onCancel={() => task.run(() => onVerdict({ decision: "deny" }))}
        cancelLabel={t.connections.notNow}
      />
    </>
  );
}

// Neither answer is safe to assume, so neither button is the primary one.
function UnknownOutcome({ onVerdict }: ControlProps) {
  const task = useTask();
  return (
    <>
      <ErrorNotice error={task.error} />
      <div className="actions">
        <DecideButton task={task} decide={() => onVerdict({ decision: "approve" })}>
          <Check /> {t.requests.happened}
        </DecideButton>
        <DecideButton task={task} decide={() => onVerdict({ decision: "deny" })}>
          <X /> {t.requests.didNotHappen}
        </DecideButton>
      </div>
    </>
  );
}

import { Check, Clock, Pencil, X } from "lucide-react";
import { useState } from "react";
import type { Decision, Request, Verdict } from "../api/journal";
import { ErrorNotice, Notice } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { useTask } from "../components/useTask";
import { Value } from "../components/Value";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { dateTime } from "../i18n/format";
import { ActionView } from "./ActionView";
import { decide, type ControlProps } from "./decide";
import { DecideButton } from "./DecideButton";
import { EditDialog } from "./EditDialog";
import { QuestionForm } from "./QuestionForm";

interface Props {
  request: Request;
  mayDecide: boolean | undefined;
  onDecided?: () => Promise<unknown>;
}

/** A request with the controls that settle it, in the chat and in the inbox alike. */
export function RequestPanel({ request, mayDecide, onDecided }: Props) {
  const onVerdict = (verdict: Verdict) => decide(request, verdict).then(onDecided);
  const Controls = { approval: Approval, question: QuestionForm, unknown_outcome: UnknownOutcome }[request.kind];
  const { decision } = request;
  return (
    <div className="request">
      {request.kind === "unknown_outcome" && <Interrupted request={request} />}
      {request.kind === "approval" && request.reason && (
        <Notice tone="warning">{explain(request.reason) ?? request.cause}</Notice>
      )}
      {request.question ? (
        <p className="question verbatim">{request.question.text}</p>
      ) : (
        <ActionView action={decision?.action ?? request.action} input={decision?.input ?? request.input} />
      )}
      {decision ? (
        <Decided kind={request.kind} decision={decision} />
      ) : (
        mayDecide && <Controls request={request} onVerdict={onVerdict} />
      )}
      {!decision && <Standing request={request} mayDecide={mayDecide} />}
    </div>
  );
}

function Interrupted({ request: { reason, cause } }: { request: Request }) {
  const explained = explain(reason);
  return (
    <>
      <p>
        {explained} {t.requests.unknown}
      </p>
      {!explained && <p className="muted small verbatim">{cause}</p>}
    </>
  );
}

function Standing({ request: { path, pool, deadline }, mayDecide }: Props) {
  const facts = [
    pool && (mayDecide === false ? t.requests.waitsForPool(pool) : t.requests.poolDecides(pool)),
    deadline && t.requests.deadline(dateTime(deadline)),
    path.length > 1 && t.requests.path(path.join(" › ")),
  ].filter(Boolean);
  if (facts.length === 0) return null;
  return (
    <p className="standing">
      <Clock /> <span>{facts.join(" ")}</span>
    </p>
  );
}

export function decisionText(kind: Request["kind"], decision: Decision): string {
  const by = decision.by?.id ?? "";
  if (decision.timed_out) return t.requests.timedOut;
  if (decision.decision === "withdraw") return t.requests.withdrawn;
  if (decision.decision === "answer") return t.requests.answeredBy(by);
  const yes = decision.decision === "approve";
  if (kind === "unknown_outcome") return yes ? t.requests.confirmedBy(by) : t.requests.ruledOutBy(by);
  if (!yes) return t.requests.deniedBy(by);
  return decision.input ? t.requests.editedBy(by) : t.requests.approvedBy(by);
}

export function Decided({ kind, decision }: { kind: Request["kind"]; decision: Decision }) {
  return (
    <div className="decided">
      <p className="standing">
        {decision.decision === "approve" || decision.decision === "answer" ? <Check /> : <X />}
        <span>
          {decisionText(kind, decision)} · {dateTime(decision.time)}
        </span>
      </p>
      <Said decision={decision} />
    </div>
  );
}

/** The answer or the reason that came with a decision. */
export function Said({ decision: { text, value } }: { decision: Decision }) {
  if (!text && value === undefined) return null;
  return <blockquote className="verbatim">{value === undefined ? text : <Value value={value} />}</blockquote>;
}

export function DenyForm({
  label,
  onDeny,
  onCancel,
}: {
  label: string;
  onDeny: (verdict: Verdict) => Promise<unknown>;
  onCancel: () => void;
}) {
  return (
    <Form onSubmit={({ text }) => onDeny({ decision: "deny", text })}>
      <Field label={t.optional(t.requests.reason)} hint={t.requests.reasonHint}>
        <input name="text" autoFocus autoComplete="off" />
      </Field>
      <Submit danger onCancel={onCancel}>
        {label}
      </Submit>
    </Form>
  );
}

function Approval({ request, onVerdict }: ControlProps) {
  const [mode, setMode] = useState<"deny" | "edit">();
  const task = useTask();
  const back = () => setMode(undefined);
  if (mode === "deny") return <DenyForm label={t.requests.deny} onDeny={onVerdict} onCancel={back} />;
  return (
    <>
      <ErrorNotice error={task.error} />
      <div className="actions">
        <DecideButton task={task} className="button primary" decide={() => onVerdict({ decision: "approve" })}>
          <Check /> {t.requests.approve}
        </DecideButton>
        <button type="button" className="button" onClick={() => setMode("edit")}>
          <Pencil /> {t.edit}
        </button>
        <button type="button" className="button" onClick={() => setMode("deny")}>
          <X /> {t.requests.deny}
        </button>
      </div>
      {mode === "edit" && <EditDialog request={request} onVerdict={onVerdict} onClose={back} />}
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
        <DecideButton task={task} className="button" decide={() => onVerdict({ decision: "deny" })}>
          <X /> {t.requests.didNotHappen}
        </DecideButton>
      </div>
    </>
  );
}

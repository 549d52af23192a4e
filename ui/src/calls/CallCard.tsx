import { Check, ChevronRight, ShieldQuestion } from "lucide-react";
import { memo, useState, type ComponentType } from "react";
import type { Outcome, Request, StoredFile } from "../api/journal";
import { filesOf, type CallNode, type RunNode } from "../chat/transcript";
import { useNode } from "../chat/useTranscript";
import { Badge, Spinner } from "../components/feedback";
import { fileAddress, FileLinks } from "../components/FileLink";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { Markdown } from "../markdown/Markdown";
import { Chart } from "../programs/Chart";
import { outputOf } from "../programs/output";
import { Tally } from "../programs/Program";
import { ActionView } from "../requests/ActionView";
import { useOwnerMayDecide } from "../requests/decide";
import { RequestPanel, Said } from "../requests/RequestPanel";
import { CallDetails } from "./CallDetails";
import { family } from "./families";
import { callState, stateTones, type CallState } from "./state";
import { callTitle } from "./title";

/** Draws the run of a sub-agent or a workflow inside its card. */
export type RunView = ComponentType<{ run: RunNode }>;

/** One call, collapsed to a line. What needs a person, what went wrong and what it made stay in sight. */
export const CallCard = memo(function CallCard({ call, ChildRun }: { call: CallNode; ChildRun: RunView }) {
  useNode(call);
  const [open, setOpen] = useState(false);
  const { title, subject } = callTitle(call);
  const { outcome, child } = call;
  const state = callState(call);
  const request = call.requests.find((r) => !r.decision);
  const Icon = state === "approval" ? ShieldQuestion : family(call.family).icon;
  const answer = !open && !request ? call.requests.at(-1)?.decision : undefined;
  const showsChild = child && (open || !outcome || child.waiting > 0);
  // While the child run is in sight, its own cards show what it made.
  const files = filesOf(call).filter((file) => !showsChild || !child.files.some(({ id }) => id === file.id));
  const charts = showsChild ? (child.start.borrows && outputOf(child.end).charts) || [] : (child?.charts ?? []);
  return (
    <div className="call" data-state={state}>
      <button type="button" className="call-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon />
        <span className={request ? "call-title" : "call-title truncate"}>
          <strong>{title}</strong> {!request && <span className="muted">{call.progress ?? subject}</span>}
        </span>
        <State state={state} />
        <ChevronRight className="chevron" />
      </button>
      <div className="call-body">
        {open && <CallDetails call={call} />}
        {(state === "failed" || state === "refused") && outcome?.status !== "unknown" && (
          <p className="call-error">{explain(outcome?.reason) ?? t.calls.unexplained[state]}</p>
        )}
        {!open && state === "dry_run" && <ActionView action={call.action} input={call.input} />}
        {answer && <Said decision={answer} />}
        {child?.start.borrows && <Tally run={child} />}
        {showsChild && (
          <div className="child-run" role="group" aria-label={child.start.agent}>
            <ChildRun run={child} />
          </div>
        )}
        {request && <OpenRequest key={request.id} request={request} />}
        {charts.map((chart, i) => (
          <Chart key={i} chart={chart} />
        ))}
        <Pictures files={files} media={open ? outcome?.media : []} title={title} />
        <FileLinks files={files} />
      </div>
    </div>
  );
});

function State({ state }: { state: CallState }) {
  if (state === "running") return <Spinner label={t.calls.states.running} />;
  if (state === "done") return <Check className="done" role="img" aria-hidden={false} aria-label={t.calls.states.done} />;
  return <Badge tone={stateTones[state]}>{t.calls.states[state]}</Badge>;
}

/** Pictures that a call made are its point. Those that it only showed the model wait for the card to open. */
function Pictures({ files, media = [], title }: { files: StoredFile[]; media: Outcome["media"]; title: string }) {
  const made = files.filter((file) => /^image\/(png|jpeg|gif|webp)$/.test(file.media_type ?? ""));
  const seen = made.length === 0 ? media : [];
  if (made.length + seen.length === 0) return null;
  return (
    <div className="media">
      {made.map((file) => (
        <img key={file.id} src={fileAddress(file)} alt={file.name} loading="lazy" />
      ))}
      {seen.map(({ type, data }, i) => (
        <img key={i} src={`data:${type};base64,${data}`} alt={t.calls.image(i + 1, title)} />
      ))}
    </div>
  );
}

function OpenRequest({ request }: { request: Request }) {
  const mayDecide = useOwnerMayDecide(request);
  if (!request.question) return <RequestPanel request={request} mayDecide={mayDecide} />;
  // The panel shows a question as plain text, so it gets only the controls.
  return (
    <>
      <Markdown text={request.question.text} />
      <RequestPanel request={{ ...request, question: { ...request.question, text: "" } }} mayDecide={mayDecide} />
    </>
  );
}

import { Check, ChevronRight, ShieldQuestion } from "lucide-react";
import { memo, useState, type ComponentType } from "react";
import { Link } from "wouter";
import type { Outcome, Request, StoredFile } from "../api/journal";
import { useSession } from "../api/session";
import { CallFailure } from "../chat/Failure";
import { filesOf, type CallNode, type RunNode } from "../chat/transcript";
import { useNode } from "../chat/useTranscript";
import { Badge, Spinner } from "../components/feedback";
import { fileAddress, FileLinks } from "../components/FileLink";
import { ConnectPanel } from "../connections/ConnectPanel";
import { t } from "../i18n";
import { Chart } from "../programs/Chart";
import { outputOf } from "../programs/output";
import { Tally } from "../programs/Program";
import { ActionView, ActsAs } from "../requests/ActionView";
import { Decided } from "../requests/Decided";
import { RequestPanel } from "../requests/RequestPanel";
import { CallDetails } from "./CallDetails";
import { family } from "./families";
import { callState, stateTones, type CallState } from "./state";
import { callTitle, isNote } from "./title";

/** Draws the run of a sub-agent or a workflow inside its card. */
export type RunView = ComponentType<{ run: RunNode }>;

/** One call, collapsed to a line. What needs a person, what went wrong and what it made stay in sight. */
export const CallCard = memo(function CallCard({ call, ChildRun }: { call: CallNode; ChildRun: RunView }) {
  useNode(call);
  const [open, setOpen] = useState(false);
  const { title, subject } = callTitle(call);
  const { outcome, child } = call;
  const state = callState(call);
  const request = useShownRequest(call);
  const hasFailed = state === "failed" || state === "refused";
  const Icon = state === "approval" ? ShieldQuestion : family(call.family).icon;
  const showsChild = child && (open || !outcome || child.waiting > 0);
  // While the child run is in sight, its own cards show what it made.
  const files = filesOf(call).filter((file) => !showsChild || !child.files.some(({ id }) => id === file.id));
  const charts = showsChild ? (child.start.borrows && outputOf(child.end).charts) || [] : (child?.charts ?? []);
  return (
    <div className="call" data-state={state}>
      <button type="button" className="call-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon />
        <span className={request || hasFailed ? "call-title" : "call-title truncate"}>
          <strong>{title}</strong> {!request && <span className="muted">{call.progress ?? subject}</span>}
        </span>
        <State state={state} />
        <ChevronRight className="chevron" />
      </button>
      <div className="call-body">
        {hasFailed && outcome?.status !== "unknown" && <CallFailure call={call} state={state} />}
        {outcome?.reason?.code === "taken_over" && <p className="muted small">{t.triggers.takenOver}</p>}
        {open && <CallDetails call={call} />}
        {isNote(call) && <NoteHint call={call} asks={state === "approval"} />}
        {!open && state === "dry_run" && <ActionView action={call.action} input={call.input} />}
        {!open &&
          worthTelling(call.requests).map(
            (decided) => decided !== request && <Decided key={decided.id} request={decided} />,
          )}
        {!open && !request && call.writes && <ActsAs action={call.action} />}
        {child?.start.borrows && <Tally run={child} />}
        {showsChild && (
          <div className="child-run" role="group" aria-label={child.start.agent}>
            <ChildRun run={child} />
          </div>
        )}
        {request?.connect && <ConnectPanel key={request.id} request={request} />}
        {request && !request.connect && <RequestPanel key={request.id} request={request} />}
        {charts.map((chart, i) => (
          <Chart key={i} chart={chart} />
        ))}
        <Pictures files={files} media={open ? outcome?.media : []} title={title} />
        <FileLinks files={files} />
      </div>
    </div>
  );
});

/** An account that had to be asked for again is not connected, whatever the earlier request says. */
function worthTelling(requests: Request[]): Request[] {
  const lastForAccount = requests.findLast(({ connect }) => connect);
  return requests.filter((request) => !request.connect || request === lastForAccount);
}

/** The open request of a call. One that someone else decides before the reader's eyes keeps its place and its form. */
function useShownRequest(call: CallNode): Request | undefined {
  const { user } = useSession();
  const open = call.requests.find((request) => !request.decision);
  const [seenOpen, setSeenOpen] = useState(open?.id);
  if (open && open.id !== seenOpen) setSeenOpen(open.id);
  const decidedByOther = ({ id, pool, decision }: Request) => id === seenOpen && pool && decision?.by?.id !== user.id;
  return open ?? call.requests.find(decidedByOther);
}

function NoteHint({ call, asks }: { call: CallNode; asks: boolean }) {
  if (asks) return <p className="muted small">{t.memory.why}</p>;
  if (call.outcome?.status !== "done") return null;
  return (
    <p className="small">
      <span className="verbatim">{call.action?.body}</span> · <Link href="/settings/memory">{t.memory.manage}</Link>
    </p>
  );
}

function State({ state }: { state: CallState }) {
  if (state === "running") return <Spinner label={t.calls.states.running} />;
  if (state === "done")
    return <Check className="done" role="img" aria-hidden={false} aria-label={t.calls.states.done} />;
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

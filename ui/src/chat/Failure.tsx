import type { ReactNode } from "react";
import { callState } from "../calls/state";
import { callTitle, isNote } from "../calls/title";
import { Notice, type Tone } from "../components/feedback";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { Technical } from "../requests/Technical";
import type { CallNode, RunNode } from "./transcript";

/** The writes in and below a run that took effect, or may have. */
export function writesOf(run: RunNode): CallNode[] {
  return [...run.calls.values()].flatMap((call) => {
    if (call.child) return writesOf(call.child);
    return call.writes && ["done", "unknown"].includes(callState(call)) ? [call] : [];
  });
}

export function ChangeList({ lines }: { lines: string[] }) {
  const listed = 10;
  return (
    <ul className="changes">
      {lines.slice(0, listed).map((line, i) => (
        <li key={i}>{line}</li>
      ))}
      {lines.length > listed && <li>{t.failure.more(lines.length - listed)}</li>}
    </ul>
  );
}

function writeInWords(call: CallNode): string {
  const { title, subject } = callTitle(call);
  const words = [title, isNote(call) ? call.action?.body : subject].filter(Boolean).join(": ");
  return callState(call) === "unknown" ? t.failure.perhaps(words) : words;
}

/** Says whether a run that did not finish has changed anything. */
function Changes({ run }: { run?: RunNode }) {
  const writes = run ? writesOf(run) : [];
  if (writes.length === 0) return t.failure.unchanged;
  return (
    <>
      {t.failure.changed}
      <ChangeList lines={writes.map(writeInWords)} />
    </>
  );
}

interface Props {
  run: RunNode;
  tone: Tone;
  /** The server's own words, which are for an engineer. */
  detail?: string;
  children: ReactNode;
}

export function RunFailure({ run, tone, detail, children }: Props) {
  return (
    <Notice tone={tone}>
      {children} <Changes run={run} />
      <Technical text={detail} />
    </Notice>
  );
}

/** The reasons whose words already say that nothing was done. */
const complete = [
  ...[
    "invalid_arguments",
    "not_reached",
    "lookup_unmet",
    "lookup_failed",
    "repeated",
    "action_changed",
    "did_not_happen",
  ],
  ...["mail_unreachable", "mail_refused", "recipient_refused"],
];

/** What the model was told is in the opened card. */
export function CallFailure({ call, state }: { call: CallNode; state: "failed" | "refused" }) {
  const reason = call.outcome?.reason;
  const explained = explain(reason);
  const saysAll = explained ? complete.includes(reason!.code) : state === "refused";
  return (
    <div className="call-error">
      {explained ?? `${t.calls.unexplained[state]} ${t.failure.next}`}{" "}
      {(!saysAll || call.child) && <Changes run={call.child} />}
    </div>
  );
}

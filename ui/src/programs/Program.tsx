import { useState } from "react";
import { useSession } from "../api/session";
import { callState, stateTones, type CallState } from "../calls/state";
import { callTitle } from "../calls/title";
import type { CallNode, RunNode } from "../chat/transcript";
import { Code } from "../components/Code";
import { Badge } from "../components/feedback";
import { Value } from "../components/Value";
import { t } from "../i18n";
import { count } from "../i18n/format";
import { outputOf } from "./output";
import { SaveProgramDialog } from "./SaveProgramDialog";

/** A call that was approved ahead and never made has not been stopped by anyone. */
const stateOf = (call: CallNode) => (call.ahead && call.outcome ? "not_reached" : callState(call));

/** Counts a program's calls by tool and state, so that a closed card still says what was done and what was not. */
export function Tally({ run }: { run: RunNode }) {
  const calls = [...run.calls.values()].filter((call) => call.tool !== "program.save");
  if (calls.length === 0) return null;
  return (
    <ul className="tally">
      {[...Map.groupBy(calls, (call) => call.tool)].map(([tool, alike]) => (
        <li key={tool}>
          <span>{callTitle({ tool, title: alike[0]?.title, input: {} }).title}</span>
          {[...Map.groupBy(alike, stateOf)].map(([state, { length }]) => (
            <Count key={state} state={state} number={length} />
          ))}
        </li>
      ))}
    </ul>
  );
}

function Count({ state, number }: { state: CallState | "not_reached"; number: number }) {
  const reached = state !== "not_reached";
  return (
    <Badge tone={reached ? stateTones[state] : "neutral"}>
      {count(number)} × {reached ? t.calls.states[state] : t.programs.notReached}
    </Badge>
  );
}

/** What a program logged and returned, or why it stopped. */
export function ProgramEnding({ run }: { run: RunNode }) {
  const { admin } = useSession();
  const [saving, setSaving] = useState(false);
  const { value, log, error } = outputOf(run.end);
  const byModel = run.start.agent === "program";
  return (
    <>
      {log && <Code text={log} label={t.programs.log} wrap />}
      {error && <Code text={error} wrap />}
      {run.end?.limit && <p className="call-error">{t.chat.limits[run.end.limit] ?? run.end.text}</p>}
      {value !== undefined && value !== null && (
        <div className="action">
          <Value value={value} />
        </div>
      )}
      {admin && byModel && run.status === "completed" && (
        <p>
          <button type="button" className="link" onClick={() => setSaving(true)}>
            {t.programs.save}
          </button>
        </p>
      )}
      {saving && <SaveProgramDialog run={run.id} onClose={() => setSaving(false)} />}
    </>
  );
}

import { useState, type ReactNode } from "react";
import type { Outcome } from "../api/journal";
import { isObject, plain, printJson } from "../api/json";
import type { CallNode } from "../chat/transcript";
import { RestOfResult, useWholeOutcome } from "../chat/wholeOutcome";
import { Code } from "../components/Code";
import { Value } from "../components/Value";
import { t } from "../i18n";
import { between, duration } from "../i18n/format";
import { SourceList } from "../markdown/citations";
import { ActionView, ActsAs } from "../requests/ActionView";
import { Decided } from "../requests/Decided";
import { ProgramOutput } from "./ProgramOutput";
import { Checklist, todosOf } from "./Todos";

/** An opened card: the tool's name, its input, what people decided, and the result. */
export function CallDetails({ call }: { call: CallNode }) {
  const [raw, setRaw] = useState(false);
  const { input, action, started, ended } = call;
  const whole = useWholeOutcome(call.outcome?.rest && call.outcomeSeq);
  const outcome = whole.outcome ?? call.outcome;
  const asking = call.requests.some((request) => !request.decision);
  return (
    <>
      <p className="call-facts">
        <span>
          {t.technicalName} <code>{call.tool}</code>
        </span>
        {started && ended && <span>{duration(between(started, ended))}</span>}
        <button type="button" className="link" aria-pressed={raw} onClick={() => setRaw(!raw)}>
          {raw ? t.calls.showReadable : t.calls.showJson}
        </button>
      </p>
      {(raw || !todosOf(call)) && (
        <Part label={t.calls.input}>{raw ? <Code text={printJson(input, 2)} /> : <Input call={call} />}</Part>
      )}
      {!asking && call.family !== "run_code" && (action?.fields ?? action?.body) && (
        <Part label={t.calls.action}>
          <ActionView action={action} input={input} />
        </Part>
      )}
      {!asking && !(action?.fields ?? action?.body) && <ActsAs action={action} />}
      {call.requests.map((request) => (
        <Decided key={request.id} request={request} />
      ))}
      {outcome && (raw || (call.child?.status !== "completed" && !call.child?.start.borrows)) && (
        <Part label={raw || outcome.status === "done" ? t.calls.result : t.calls.told}>
          {raw ? (
            <Code text={printJson({ ...outcome, media: undefined }, 2)} />
          ) : (
            <Result call={call} outcome={outcome} />
          )}
        </Part>
      )}
      <RestOfResult whole={whole} />
    </>
  );
}

function Part({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div className="call-part">
      <span className="overline">{label}</span>
      {children}
    </div>
  );
}

function Input({ call: { tool, family, input } }: { call: CallNode }) {
  const code = isObject(input) && input.code;
  if (tool === "run_code" && isObject(input)) return <Code text={plain(input.code)} language={plain(input.language)} />;
  if (typeof code === "string" && (family === "programs" || tool === "run_program"))
    return <Code text={code} language="javascript" />;
  return <Value value={input} />;
}

function Result({ call, outcome: { status, text, value, sources, partial } }: { call: CallNode; outcome: Outcome }) {
  const todos = todosOf(call);
  if (todos) return <Checklist todos={todos} />;
  if (call.family === "run_code" && isObject(value)) return <ProgramOutput output={value} />;
  // Where there is both, the value is the text in a better shape, unless the text is an error.
  const asText = value === undefined || status !== "done";
  return (
    <>
      {asText && text && <Code text={text} wrap />}
      {!asText && !sources && <Value value={value} />}
      {sources && <SourceList sources={sources} />}
      {!text && value === undefined && !sources && <span className="muted">{t.calls.empty}</span>}
      {partial && <p className="muted small">{t.calls.partial}</p>}
    </>
  );
}

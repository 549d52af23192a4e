import { ChevronRight, Paperclip } from "lucide-react";
import { useState, type ReactNode } from "react";
import { printJson, type Json } from "../api/json";
import { Code } from "../components/Code";
import { Badge, Notice } from "../components/feedback";
import { useShown } from "../components/useShown";
import { t } from "../i18n";
import { Remedy } from "./Advice";
import type { Call, Case, Sample, Subject } from "./evals";

const tones = { passed: "success", failed: "danger", error: "warning", mixed: "warning", skipped: "neutral" } as const;

export const CaseBadge = ({ status }: { status: Case["status"] }) => (
  <Badge tone={tones[status]}>{t.evals.states[status]}</Badge>
);

/** The cases of one result. */
export function CaseRows({ subject, cases, atFirst = 100 }: { subject: Subject; cases: Case[]; atFirst?: number }) {
  const [shown, more] = useShown(cases, atFirst);
  return (
    <div className="calls">
      {shown.map((c) => (
        <CaseRow
          key={c.name}
          subject={subject}
          sides={[[t.evals.called, c]]}
          badges={<CaseBadge status={c.status} />}
        />
      ))}
      {more}
    </div>
  );
}

interface Props {
  subject: Subject;
  sides: [label: string, result: Case][];
  badges: ReactNode;
}

/** A case that opens to what was expected and, under each label, what one result did. */
export function CaseRow({ subject, sides, badges }: Props) {
  const [open, setOpen] = useState(false);
  const { name, ask, expected, any_calls, attachments, output, never } = sides.at(-1)![1];
  return (
    <div className="call">
      <button type="button" className="call-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <span className={open ? "call-title" : "call-title truncate"}>{name}</span>
        {badges}
        <ChevronRight className="chevron" />
      </button>
      {open && (
        <div className="call-body">
          {ask && !name.startsWith(ask) && <p className="verbatim">{ask}</p>}
          {attachments && (
            <div className="chips">
              {attachments.map((file, i) => (
                <span key={i} className="chip">
                  <Paperclip /> <span className="truncate">{file}</span>
                </span>
              ))}
            </div>
          )}
          {(!any_calls || !!expected?.length) && <Calls label={t.evals.expected} calls={expected} />}
          {never && <Calls label={t.workbench.never} calls={never} />}
          <Output label={t.workbench.expectedOutput} value={output} />
          {sides.flatMap(([label, { samples }]) =>
            samples?.map((sample, i) => (
              <Attempt
                key={label + i}
                subject={subject}
                label={samples.length > 1 ? `${label} ${i + 1}` : label}
                sample={sample}
              />
            )),
          )}
        </div>
      )}
    </div>
  );
}

function Attempt({ subject, label, sample }: { subject: Subject; label: string; sample: Sample }) {
  return (
    <div className="stack tight">
      <Calls label={label} calls={sample.calls} />
      <Output label={t.workbench.output} value={sample.output} />
      {sample.answer && sample.output === undefined && <blockquote className="verbatim">{sample.answer}</blockquote>}
      {sample.error && <Notice tone="warning">{sample.error}</Notice>}
      {sample.faults?.map(({ class: kind, detail, tool, parameter, change }, i) => (
        <Notice key={i} tone="danger">
          {t.workbench.faults[kind] ?? kind}: {detail}
          <p className="detail">
            {t.evals.change("")}
            <Remedy
              subject={subject}
              places={tool ? [{ tool, parameter }] : []}
              classes={[kind]}
              change={change}
              samples={[sample]}
            />
          </p>
        </Notice>
      ))}
    </div>
  );
}

function Calls({ label, calls }: { label: string; calls: Call[] | null }) {
  return (
    <div className="call-part">
      <span className="overline">{label}</span>
      {calls?.length ? (
        <Code text={calls.map((call) => `${call.tool} ${printJson(call.input)}`).join("\n")} wrap />
      ) : (
        <span className="muted">{t.evals.noCalls}</span>
      )}
    </div>
  );
}

function Output({ label, value }: { label: string; value: Json | undefined }) {
  if (value === undefined) return null;
  return (
    <div className="call-part">
      <span className="overline">{label}</span>
      <Code text={printJson(value, 2)} wrap />
    </div>
  );
}

import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import { printJson } from "../api/json";
import { Code } from "../components/Code";
import { Badge, Notice } from "../components/feedback";
import { t } from "../i18n";
import type { Call, Case } from "./evals";

const tones = { passed: "success", failed: "danger", error: "warning", mixed: "warning", skipped: "neutral" } as const;

export const CaseBadge = ({ status }: { status: Case["status"] }) => <Badge tone={tones[status]}>{t.evals.states[status]}</Badge>;

/** A case that opens to what was expected and, under each label, what one result did. */
export function CaseRow({ sides, badges }: { sides: [label: string, result: Case][]; badges: ReactNode }) {
  const [open, setOpen] = useState(false);
  const { ask, expected } = sides.at(-1)![1];
  return (
    <div className="call">
      <button type="button" className="call-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <span className={open ? "call-title" : "call-title truncate"}>{ask}</span>
        {badges}
        <ChevronRight className="chevron" />
      </button>
      {open && (
        <div className="call-body">
          <Calls label={t.evals.expected} calls={expected} />
          {sides.flatMap(([label, { samples }]) =>
            samples?.map((sample, i) => (
              <div key={label + i} className="stack tight">
                <Calls label={samples.length > 1 ? `${label} ${i + 1}` : label} calls={sample.calls} />
                {sample.answer && <blockquote className="verbatim">{sample.answer}</blockquote>}
                {sample.error && <Notice tone="warning">{sample.error}</Notice>}
                {sample.faults?.map((fault, j) => (
                  <Notice key={j} tone="danger" details={[t.evals.change(fault.change)]}>
                    {fault.detail}
                  </Notice>
                ))}
              </div>
            )),
          )}
        </div>
      )}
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

import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Event, Request, Run } from "../api/journal";
import { printJson } from "../api/json";
import { totalInput } from "../api/usage";
import { stateTones } from "../calls/state";
import { callTitle } from "../calls/title";
import { Code } from "../components/Code";
import { Badge, StatusBadge } from "../components/feedback";
import { useShown } from "../components/useShown";
import { CaseOfRequest } from "../evals/CaseOfRequest";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { clock, compact, cost } from "../i18n/format";
import { ActionView } from "../requests/ActionView";
import { decisionText } from "../requests/record";

/** Every stored event of a run and of the runs below it. */
export function Timeline({ root, below, events }: { root: Run; below: Run[]; events: Event[] }) {
  const [shown, more] = useShown(events, 200);
  const agents = new Map(below.filter((run) => run.run !== root.run).map((run) => [run.run, run.agent]));
  const requests = new Map(
    events.flatMap((e) => (e.type === "request_opened" && e.request ? [[e.request.id, e.request]] : [])),
  );
  return (
    <div className="calls timeline">
      {shown.map((event) => (
        <Entry key={event.seq} event={event} agent={agents.get(event.run)} requests={requests} />
      ))}
      {more}
    </div>
  );
}

function Entry({ event, agent, requests }: { event: Event; agent?: string; requests: Map<string, Request> }) {
  const [open, setOpen] = useState(false);
  const [title, detail, badge] = describe(event, requests);
  const { usage } = event;
  const decided = event.type === "request_decided" && requests.get(event.decision.request);
  return (
    <div className="call">
      <button type="button" className="call-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <time className="muted small" dateTime={event.time}>
          {clock(event.time)}
        </time>
        {agent && <Badge>{agent}</Badge>}
        <span className="call-title truncate">
          <strong>{title}</strong> <span className="muted">{detail?.slice(0, 200)}</span>
        </span>
        {usage && (
          <span className="muted small minor">
            {t.tools.tokens(compact(totalInput(usage) + usage.output_tokens))} · {cost(usage.cost_usd)}
          </span>
        )}
        {badge}
        <ChevronRight className="chevron" />
      </button>
      {open && (
        <div className="call-body">
          {event.type === "request_opened" && event.request?.action && (
            <ActionView action={event.request.action} input={event.request.input} />
          )}
          {decided && <CaseOfRequest request={{ ...decided, decision: event.decision }} />}
          <Code text={printJson(event, 2)} wrap />
        </div>
      )}
    </div>
  );
}

// In someone else's run the server leaves out whatever is private, so any part may be missing.
function describe(event: Event, requests: Map<string, Request>): [title: string, detail?: string, badge?: ReactNode] {
  const title = t.runs.events[event.type] ?? event.type;
  switch (event.type) {
    case "prefix":
      return [title, event.prefix && `${event.prefix.model} · ${(event.prefix.tools ?? []).join(", ")}`];
    case "reply": {
      const said = event.reply?.blocks?.flatMap((block) => block.name ?? block.text ?? []);
      return [
        event.reply?.model ? `${title} · ${event.reply.model}` : t.runs.planned,
        said?.join(" · "),
        (event.reply?.discarded || event.reply?.mistakes) && <Badge tone="warning">{t.runs.discarded}</Badge>,
      ];
    }
    case "call_started":
      return [title, event.tool, event.effect === "write" && <Badge tone="warning">{t.tools.writes}</Badge>];
    case "call_ended":
      return [
        title,
        event.tool,
        <Badge tone={stateTones[event.outcome.status]}>{t.calls.states[event.outcome.status]}</Badge>,
      ];
    case "request_opened":
      return [
        title,
        event.request && callTitle(event.request).title,
        event.request && <Badge>{t.requests.kinds[event.request.kind]}</Badge>,
      ];
    case "request_decided":
      return [
        decisionText(requests.get(event.decision.request)?.kind ?? "approval", event.decision),
        event.decision.text,
      ];
    case "fallback":
    case "warning":
      return [title, explain(event.reason) ?? event.text];
    case "cancel_requested":
      return [title, event.by?.id];
    case "run_ended":
      return [
        title,
        explain(event.reason) ?? t.chat.limits[event.end.limit ?? ""] ?? event.text,
        <StatusBadge status={event.end.status} />,
      ];
    default:
      return [title, event.text];
  }
}

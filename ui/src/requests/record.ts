// Words for a decision, and for what has come of it.
import type { Decision, Request } from "../api/journal";
import type { Tone } from "../components/feedback";
import { actionTitle } from "../calls/title";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { readable } from "../i18n/format";
import type { KnownRequest } from "./rows";

export function decisionText(kind: Request["kind"], decision: Decision): string {
  const by = decision.by?.email ?? decision.by?.id ?? "";
  if (decision.timed_out) return t.requests.timedOut;
  if (decision.decision === "withdraw") return t.requests.withdrawn;
  if (decision.decision === "answer") return t.requests.answeredBy(by);
  const yes = decision.decision === "approve";
  if (kind === "connect") return yes ? t.connections.connected : t.connections.declined;
  if (kind === "unknown_outcome") return yes ? t.requests.confirmedBy(by) : t.requests.ruledOutBy(by);
  if (!yes) return t.requests.deniedBy(by);
  return decision.input ? t.requests.editedBy(by) : t.requests.approvedBy(by);
}

export interface Consequence {
  tone: Tone;
  /** A word or two, for a row. */
  label: string;
  /** Whole sentences. */
  text: string;
}

/** What has come of an approval's yes. Other decisions say it all themselves. */
export function consequence({ kind, decision, outcome, waits_for }: KnownRequest): Consequence | undefined {
  if (kind !== "approval" || decision?.decision !== "approve") return undefined;
  const words = t.inbox.outcomes;
  if (waits_for) {
    const byKind: Partial<Record<string, string>> = {
      unknown_outcome: words.waitsForCheck,
      connect: words.waitsForAccount,
    };
    const text = byKind[waits_for.kind] ?? words.waitsFor(actionTitle(waits_for) ?? readable(waits_for.tool));
    return {
      tone: "warning",
      label: words.waits,
      text: waits_for.pool ? `${text} ${t.requests.poolDecides(waits_for.pool)}` : text,
    };
  }
  switch (outcome?.status) {
    case undefined:
      return { tone: "info", label: words.underWay, text: words.underWayText };
    case "done":
      return { tone: "success", label: words.done, text: words.doneText };
    case "dry_run":
      return { tone: "info", label: t.dryRun, text: t.chat.dryRunText };
    case "unknown":
      return { tone: "danger", label: t.requests.kinds.unknown_outcome, text: words.unknown };
    default: {
      const why = explain(outcome?.reason) ?? words.why[outcome!.status];
      return { tone: "danger", label: words.notDone, text: `${words.notDoneText} ${why}` };
    }
  }
}

import { useState } from "react";
import type { CallNode } from "../chat/transcript";
import { t } from "../i18n";
import { CallCard, type RunView } from "./CallCard";
import { needsAttention } from "./state";

const alwaysShown = 6;
const pageSize = 25;

/** Consecutive calls. Of many, those that need attention and the latest stay in sight, and the rest fold away. */
export function CallGroup({ calls, ChildRun }: { calls: CallNode[]; ChildRun: RunView }) {
  const [extra, setExtra] = useState(0);
  const shown = visibleCalls(calls, extra);
  const folded = calls.length - shown.length;
  return (
    <div className="calls">
      {folded > 0 && (
        <button type="button" className="more" onClick={() => setExtra(Math.max(4 * pageSize, 4 * extra))}>
          {t.calls.folded(folded)}
        </button>
      )}
      {shown.map((call) => (
        <CallCard key={call.id} call={call} ChildRun={ChildRun} />
      ))}
    </div>
  );
}

export function visibleCalls(calls: CallNode[], extra: number): CallNode[] {
  if (calls.length <= alwaysShown + extra) return calls;
  const urgent = [
    ...calls.filter((call) => call.waiting > 0),
    ...calls.filter((call) => call.waiting === 0 && needsAttention(call)),
  ];
  const kept = new Set([...urgent.slice(0, pageSize + extra), ...calls.slice(-3 - extra)]);
  return calls.filter((call) => kept.has(call));
}

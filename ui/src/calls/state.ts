import type { CallStatus } from "../api/journal";
import { filesOf, type CallNode } from "../chat/transcript";
import type { Tone } from "../components/feedback";

export type CallState = CallStatus | "queued" | "running" | "waiting" | "approval" | "question" | "connect";

export function callState(call: CallNode): CallState {
  const open = call.requests.find((request) => !request.decision);
  if (open) return open.kind === "unknown_outcome" ? "unknown" : open.kind;
  if (call.outcome?.status === "unknown") {
    // The run ended first, and a person has since said what happened.
    return call.requests.at(-1)?.decision?.decision === "approve" ? "done" : "failed";
  }
  if (call.outcome) return call.outcome.status;
  if (call.waiting > 0) return "waiting";
  return call.started ? "running" : "queued";
}

export const stateTones: Record<CallState, Tone> = {
  queued: "neutral",
  running: "info",
  waiting: "warning",
  approval: "warning",
  question: "warning",
  connect: "warning",
  done: "success",
  failed: "danger",
  refused: "danger",
  denied: "neutral",
  dry_run: "info",
  cancelled: "neutral",
  unknown: "danger",
};

export function needsAttention(call: CallNode): boolean {
  return (
    filesOf(call).length > 0 ||
    call.family === "memory" ||
    call.child?.start.borrows === true ||
    Boolean(call.child?.charts.length) ||
    !["done", "queued", "cancelled"].includes(callState(call))
  );
}

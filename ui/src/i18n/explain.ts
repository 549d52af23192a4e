import { t } from ".";
import type { Reason } from "../api/journal";
import { dateTime, readable } from "./format";

/** Words one of the server's reasons, unless it is newer than the catalogues. */
export function explain(reason: Reason | undefined): string | undefined {
  const { time, field, ...params }: Partial<Record<string, string>> = reason?.params ?? {};
  const words =
    reason &&
    t.reasons[reason.code]?.({
      ...params,
      time: time && dateTime(time),
      field: field && (t.fieldNames[field] ?? readable(field)),
    });
  // A lookup's own words are written for staff, and say more than any general sentence.
  if (reason?.code === "lookup_unmet" && params.text) return `${params.text} ${t.failure.unchanged}`;
  if (reason?.code === "lookup_failed" && params.cause)
    return [words, explain({ code: params.cause })].filter(Boolean).join(" ");
  if (reason?.code === "step_failed") return `${words} ${causeOfStep(reason.params ?? {}) ?? t.failure.next}`;
  if (reason?.code === "limit_reached") return [words, t.chat.limits[params.limit ?? ""]].filter(Boolean).join(" ");
  return words;
}

function causeOfStep({ cause, ...params }: Record<string, string>): string | undefined {
  return params.text ?? (cause === undefined ? undefined : explain({ code: cause, params }));
}

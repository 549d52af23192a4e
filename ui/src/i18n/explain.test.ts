import { expect, test } from "vitest";
import { consequence } from "../requests/record";
import type { KnownRequest } from "../requests/rows";

test.for([
  [{ code: "lookup_unmet", params: { text: "The invoice is paid." } }, "The invoice is paid. Nothing was changed."],
  [{ code: "lookup_failed", params: { cause: "unreachable" } }, "The other system cannot be reached."],
  [
    { code: "step_failed", params: { step: "a", cause: "recipient_refused", address: "x@y.z" } },
    "“a” did not succeed. The mail server refuses x@y.z",
  ],
  [{ code: "limit_reached", params: { limit: "cost" } }, "The limit on cost was reached."],
  [{ code: "from_a_later_version" }, "A check refused it."],
] as const)(
  "the record of an approval words %j as the chat does, and never as the model was told",
  ([reason, words]) => {
    const outcome = { status: "refused", reason, error: "Do not call this again." };
    const { text } = consequence({ kind: "approval", decision: { decision: "approve" }, outcome } as KnownRequest)!;
    expect(text).toContain(words);
    expect(text).not.toContain(outcome.error);
  },
);

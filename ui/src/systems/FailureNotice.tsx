import type { ReactNode } from "react";
import { Notice } from "../components/feedback";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { Technical } from "../requests/Technical";
import type { Failure } from "./systems";

/** Says why a system cannot be used. Its own words are one click further, unless they are all that is known. */
export function FailureNotice({ failure: { reason, message }, children }: { failure: Failure; children?: ReactNode }) {
  const cause = reason.code === "system_other_failure" ? undefined : explain(reason);
  return (
    <Notice tone="danger" details={cause ? undefined : [message]}>
      <div className="stack tight">
        <p>{cause ?? t.systems.failed}</p>
        {children}
        {cause && <Technical text={message} />}
      </div>
    </Notice>
  );
}

import { useState } from "react";
import { parseJson, printJson } from "../api/json";
import { useAttachments } from "../chat/useAttachments";
import { useKept } from "../components/useKept";
import type { CaseForm } from "./caseForm";
import type { WrittenCase } from "./evals";

interface Typed {
  /** The case's text when the typing began. */
  base?: string;
  form?: CaseForm;
  text?: string;
}

/** What has been typed and uploaded for a case. It stays until it is saved or discarded. */
export function useCaseDraft(suite: string, edited: WrittenCase | undefined) {
  const name = `case ${JSON.stringify([suite, edited?.name])}`;
  // It is kept as JSON text, which keeps the digits of its numbers.
  const [kept, keep] = useKept(name, "", "browser");
  const uploads = useAttachments(name, "browser");
  const [isResumed] = useState(kept !== "" || uploads.items.length > 0);
  const typed = kept ? parseJson<Typed>(kept) : { base: edited?.text };
  return {
    ...typed,
    uploads,
    isResumed,
    change: (changed: Typed) => keep(() => printJson({ ...typed, ...changed })),
    discard: () => {
      keep(() => "");
      uploads.remove(uploads.items);
    },
  };
}

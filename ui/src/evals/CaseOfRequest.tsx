import type { Request } from "../api/journal";
import { useSession } from "../api/session";
import { t } from "../i18n";
import { AddCaseButton } from "./AddCaseButton";

const unattended = ["schedule", "mail", "webhook"];

function isCorrection({ kind, decision }: Request): boolean {
  if (kind !== "approval" || !decision || decision.timed_out) return false;
  return decision.decision === "deny" || (decision.decision === "approve" && decision.input !== undefined);
}

/** Lets an edited or denied approval become a case. Another person's chat must first be offered by its owner. */
export function CaseOfRequest({ request }: { request: Request }) {
  const { user, admin } = useSession();
  if (!isCorrection(request)) return null;
  const mayRead = request.owner === user.id || (admin && unattended.includes(request.origin ?? ""));
  if (!mayRead) return admin && <p className="muted small">{t.cases.ownerOffers(request.owner)}</p>;
  return (
    <p className="small">
      <AddCaseButton source={{ request: request.id }} look="link" />
    </p>
  );
}

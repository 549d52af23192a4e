import { Check, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Request, Verdict } from "../api/journal";
import { Dialog } from "../components/Dialog";
import { ErrorNotice } from "../components/feedback";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import { decideAll } from "./decide";
import { DecideButton } from "./DecideButton";
import { DenyForm } from "./RequestPanel";

/** One decision for several approvals. */
export function Batch({
  requests,
  onDecided,
  children,
}: {
  requests: Request[];
  onDecided?: () => Promise<unknown>;
  children: ReactNode;
}) {
  const [denying, setDenying] = useState<Request[]>();
  const task = useTask();
  const settle = (chosen: Request[], verdict: Verdict) => decideAll(chosen, verdict).finally(() => void onDecided?.());
  const close = () => setDenying(undefined);
  const none = requests.length === 0;
  return (
    <div className="batch">
      {children}
      <div className="actions">
        <DecideButton
          task={task}
          className="button primary"
          disabled={none}
          decide={() => settle(requests, { decision: "approve" })}
        >
          <Check /> {t.inbox.approveMany(requests.length)}
        </DecideButton>
        <button type="button" className="button" disabled={none} onClick={() => setDenying(requests)}>
          <X /> {t.inbox.denyMany(requests.length)}
        </button>
      </div>
      <ErrorNotice error={task.error} />
      {denying && (
        <Dialog title={t.inbox.denyMany(denying.length)} onClose={close}>
          <DenyForm label={t.requests.deny} onDeny={(verdict) => settle(denying, verdict).then(close)} onCancel={close} />
        </Dialog>
      )}
    </div>
  );
}

import { Check, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Request } from "../api/journal";
import { Dialog } from "../components/Dialog";
import { Notice } from "../components/feedback";
import { Form, Submit } from "../components/forms";
import { t } from "../i18n";
import { totals } from "./columns";
import { decideAll } from "./decide";
import { ReasonField } from "./DenyForm";
import { mayRepeat } from "./rows";
import { groupKey } from "./desk";
import { groupTitle, originText } from "./headings";
import { decisionText } from "./record";

interface Props {
  /** The open approvals that a decision would cover. */
  requests: Request[];
  /** Returns all requests as they are now, also the decided ones. */
  current: () => Request[];
  onAttempt?: (ids: string[]) => Promise<unknown>;
  children: ReactNode;
}

/** Covered requests are kept by ID, so that one which arrives later is never part of the batch. */
interface Intent {
  decision: "approve" | "deny";
  ids: Set<string>;
}

/** One decision for several approvals. It says what it covers before it goes. */
export function Batch({ requests, current, onAttempt, children }: Props) {
  const [intent, setIntent] = useState<Intent>();
  const ids = new Set(requests.map((request) => request.id));
  return (
    <>
      {ids.size > 0 && (
        <div className="batch">
          {children}
          <div className="actions">
            <button
              type="button"
              className="button primary"
              data-key="A"
              onClick={() => setIntent({ decision: "approve", ids })}
            >
              <Check /> {t.inbox.approveMany(ids.size)}
            </button>
            <button type="button" className="button" data-key="D" onClick={() => setIntent({ decision: "deny", ids })}>
              <X /> {t.inbox.denyMany(ids.size)}
            </button>
          </div>
        </div>
      )}
      {intent && (
        <BatchDialog
          decision={intent.decision}
          covered={current().filter((request) => intent.ids.has(request.id))}
          onAttempt={onAttempt}
          onClose={() => setIntent(undefined)}
        />
      )}
    </>
  );
}

const isOpen = (request: Request) => !request.decision;

/** Each distinct text once, with how often it occurs. */
const tally = (texts: string[]) => [...Map.groupBy(texts, String)].map(([text, same]) => `${same.length} × ${text}`);

interface DialogProps extends Pick<Props, "onAttempt"> {
  decision: Intent["decision"];
  covered: Request[];
  onClose: () => void;
}

function BatchDialog({ decision, covered, onAttempt, onClose }: DialogProps) {
  // While the batch is on its way, its own decisions must not show as those of others.
  const [sent, setSent] = useState<Request[]>();
  const [failures, setFailures] = useState<string[]>();
  const shown = sent ?? covered;
  const open = shown.filter(isOpen);
  const overtaken = shown.flatMap((request) => (request.decision ? decisionText(request.kind, request.decision) : []));
  const doubtful = open.filter(mayRepeat).length;
  const label = decision === "approve" ? t.inbox.approveMany : t.inbox.denyMany;
  const submit = async ({ text }: Record<string, string>) => {
    setSent(covered);
    try {
      const failed = await decideAll(open, { decision, text });
      await onAttempt?.(open.map((request) => request.id)).catch(() => {}); // The stream brings the changes too.
      if (failed.length) setFailures(failed);
      else onClose();
    } catch (error) {
      setSent(undefined);
      throw error;
    }
  };
  return (
    <Dialog title={label(shown.length)} onClose={onClose}>
      {failures ? (
        <Notice tone="danger" details={tally(failures)}>
          {t.inbox.someFailed(failures.length, open.length)}
        </Notice>
      ) : (
        <fieldset className="controls" disabled={open.length === 0}>
          <Form onSubmit={submit}>
            <Coverage requests={shown} />
            {decision === "approve" && doubtful > 0 && <Notice tone="warning">{t.inbox.mayRepeat(doubtful)}</Notice>}
            {decision === "deny" && <ReasonField />}
            <Submit danger={decision === "deny"} autoFocus={decision === "approve"} onCancel={onClose}>
              {label(open.length)}
            </Submit>
          </Form>
        </fieldset>
      )}
      {overtaken.length > 0 && (
        <div className="dialog-foot">
          <Notice tone="danger" details={tally(overtaken)}>
            {t.inbox.decidedMeanwhile(overtaken.length)}
          </Notice>
        </div>
      )}
    </Dialog>
  );
}

function Coverage({ requests }: { requests: Request[] }) {
  const groups = [...Map.groupBy(requests, groupKey)];
  const runs = new Set(requests.map((request) => request.root)).size;
  return (
    <>
      {runs > 1 && <Notice tone="warning">{t.inbox.severalRuns(runs)}</Notice>}
      <ul className="coverage">
        {groups.map(([key, group]) => (
          <li key={key}>
            <strong>{`${group.filter(isOpen).length} × ${groupTitle(group)}`}</strong>
            <small>{originText(group[0]!)}</small>
            {totals(group.filter(isOpen)).map((total) => (
              <span key={total}>{t.inbox.total(total)}</span>
            ))}
          </li>
        ))}
      </ul>
    </>
  );
}

import { Check, X } from "lucide-react";
import type { Decision, Request } from "../api/journal";
import type { Json } from "../api/json";
import { Notice } from "../components/feedback";
import { Value } from "../components/Value";
import { CaseOfRequest } from "../evals/CaseOfRequest";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { decisionText } from "./record";
import { changes, pathLabel, shownLeaf } from "./values";

const whoAndWhen = (kind: Request["kind"], decision: Decision) =>
  `${decisionText(kind, decision)} · ${dateTime(decision.time)}`;

/** Who decided, how and when, with what they said and what they changed. */
export function Decided({ request }: { request: Request }) {
  const { kind, input, decision } = request;
  if (!decision) return null;
  return (
    <div className="decided">
      <p className="standing">
        {decision.decision === "approve" || decision.decision === "answer" ? <Check /> : <X />}
        <span>{whoAndWhen(kind, decision)}</span>
      </p>
      <Said decision={decision} />
      {decision.input !== undefined && <Changes asked={input} edited={decision.input} />}
      <CaseOfRequest request={request} />
    </div>
  );
}

/** Tells someone who was deciding that their decision does not count. */
export function TooLate({ request: { kind, decision } }: { request: Request }) {
  if (!decision) return null;
  return (
    <Notice tone="danger">
      <strong>{whoAndWhen(kind, decision)}.</strong> {t.requests.tooLate}
    </Notice>
  );
}

/** The answer or the reason that a person gave. Where nobody decided, the text is werk's, for the model. */
function Said({ decision: { decision, timed_out, text, value } }: { decision: Decision }) {
  if (timed_out || decision === "withdraw" || (!text && value === undefined)) return null;
  return <blockquote className="verbatim">{value === undefined ? text : <Value value={value} />}</blockquote>;
}

export function Changes({ asked, edited }: { asked: Json; edited: Json }) {
  const changed = changes(asked, edited);
  if (changed.length === 0) return null;
  return (
    <div className="table-frame compact changes" tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th>{t.requests.changed}</th>
            <th>{t.requests.before}</th>
            <th>{t.requests.after}</th>
          </tr>
        </thead>
        <tbody>
          {changed.map(({ path, before, after }) => (
            <tr key={path}>
              <td>{pathLabel(path)}</td>
              <td>
                <del>{shownLeaf(path, before)}</del>
              </td>
              <td>
                <ins>{shownLeaf(path, after)}</ins>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

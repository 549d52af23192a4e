import { Clock } from "lucide-react";
import type { Request } from "../api/journal";
import { Notice } from "../components/feedback";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { dateTime } from "../i18n/format";
import { Markdown } from "../markdown/Markdown";
import { ActionView } from "./ActionView";
import { Controls } from "./Controls";
import { Changes, Decided } from "./Decided";
import { asDecided, useOwnRequest, type KnownRequest } from "./rows";
import { Technical } from "./Technical";

/** A request in its owner's chat, with the controls that settle it. */
export function RequestPanel({ request }: { request: Request }) {
  const { can_decide, nobody_can_decide } = useOwnRequest(request) ?? {};
  return (
    <div className="request">
      <Asked request={request} />
      <SecondLook request={request} />
      {can_decide && <Controls request={request} />}
      {request.decision ? (
        <Decided request={request} />
      ) : (
        <Standing request={{ ...request, can_decide, nobody_can_decide }} />
      )}
    </div>
  );
}

/** Why an approval needs care. A chat scrolls to its end, so there this stands next to the buttons. */
export function SecondLook({ request: { kind, reason } }: { request: Request }) {
  if (kind !== "approval" || !reason) return null;
  return <Notice tone="warning">{explain(reason) ?? t.requests.secondLook}</Notice>;
}

/** What a person is asked. */
export function Asked({ request }: { request: Request }) {
  const { kind, reason, cause, question, connect, edit, decision } = request;
  if (connect)
    return !decision && <p>{connect.lapsed ? t.connections.lapsed(connect.name) : t.connections.asks(connect.name)}</p>;
  const explained = explain(reason);
  return (
    <>
      {kind === "unknown_outcome" && (
        <p>
          {explained} {t.requests.unknown}
        </p>
      )}
      {!explained && <Technical text={cause} />}
      {edit && !decision && (
        <>
          <Notice tone="warning">{t.requests.editedEarlier(edit.by)}</Notice>
          <Changes asked={edit.before} edited={request.input} />
        </>
      )}
      {question ? <Markdown text={question.text} /> : <ActionView {...asDecided(request)} />}
    </>
  );
}

/** Who can decide an open request, and until when. */
export function Standing({
  request: { path, pool, deadline, can_decide, nobody_can_decide },
}: {
  request: KnownRequest;
}) {
  const facts = [
    pool && !nobody_can_decide && (can_decide ? t.requests.poolDecides(pool) : t.requests.waitsForPool(pool)),
    deadline && t.requests.deadline(dateTime(deadline)),
    path.length > 1 && t.requests.path(path.join(" › ")),
  ].filter(Boolean);
  return (
    <>
      {nobody_can_decide && <Notice tone="warning">{t.requests.nobodyCanDecide(pool ?? "")}</Notice>}
      {facts.length > 0 && (
        <p className="standing">
          <Clock /> <span>{facts.join(" ")}</span>
        </p>
      )}
    </>
  );
}

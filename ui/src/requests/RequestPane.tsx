import { X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Link } from "wouter";
import { at, send } from "../api/client";
import { useSession } from "../api/session";
import { ErrorNotice, Loaded, Notice } from "../components/feedback";
import { useTask } from "../components/useTask";
import { ForReader } from "../components/Value";
import { t } from "../i18n";
import { Excerpt } from "../markdown/Markdown";
import { messageText } from "../workflows/workflow";
import { Controls } from "./Controls";
import { Decided } from "./Decided";
import type { Desk } from "./desk";
import { Documents, type Spot } from "./Documents";
import { EvidenceList } from "./EvidenceList";
import { originText } from "./headings";
import { consequence } from "./record";
import { Asked, SecondLook, Standing } from "./RequestPanel";
import { requestTitle, useDetails, type InboxRow } from "./rows";
import { Technical } from "./Technical";

interface Props {
  id: string;
  desk: Desk;
  onOpen: (id: string) => void;
  onClose: () => void;
}

/** One request in full. Its controls are at the foot, where nothing that loads or changes can move them. */
export function RequestPane({ id, desk, onOpen, onClose }: Props) {
  const details = useDetails(id);
  const row = desk.rows.get(id) ?? details.data;
  const [spot, setSpot] = useState<Spot>({ file: 0 });
  const [hadControls, setHadControls] = useState(false);
  if (desk.rows.get(id)?.can_decide && !hadControls) setHadControls(true);
  const isListed = desk.rows.has(id);
  useEffect(() => {
    // A link may lead to a request that no list has. The details then say why it cannot be read.
    if (!isListed) desk.reread([id]).catch(() => {});
  }, [desk, id, isListed]);
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    // On a phone the pane covers the list, and with it whatever had the focus.
    if (!document.activeElement?.checkVisibility({ visibilityProperty: true })) heading.current?.focus();
  }, []);
  const files = details.data?.files ?? [];
  return (
    <section className="pane" aria-label={t.inbox.request}>
      <header>
        <div className="spacer">
          <h1 ref={heading} tabIndex={-1}>
            {row ? requestTitle(row) : t.inbox.request}
          </h1>
          {row && <Origin row={row} />}
        </div>
        <button
          type="button"
          className="icon-button"
          aria-label={t.close}
          title={t.close}
          data-key="Escape"
          onClick={onClose}
        >
          <X />
        </button>
      </header>
      <Loaded from={{ data: row, error: details.error }}>
        {(request) => (
          <>
            <div className="pane-body" tabIndex={0}>
              <div className="pane-facts" tabIndex={0}>
                <Decided request={request} />
                <Result row={request} desk={desk} onOpen={onOpen} />
                <SecondLook request={request} />
                <ForReader value>
                  <Asked request={request} />
                </ForReader>
                {request.kind === "approval" && (
                  <Loaded from={details}>
                    {(loaded) => <EvidenceList details={loaded} request={request} onShow={setSpot} />}
                  </Loaded>
                )}
                <Context row={request} />
                {!request.decision && <Standing request={request} />}
              </div>
              {files.length > 0 && <Documents files={files} spot={spot} onShow={setSpot} />}
            </div>
            {hadControls && (
              <footer className="request">
                <Controls request={request} onAttempt={() => desk.reread([id])} />
              </footer>
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}

function Origin({ row }: { row: InboxRow }) {
  const { user } = useSession();
  return (
    <p className="muted small">
      {originText(row)}
      {row.owner === user.id && (
        <>
          {" · "}
          <Link href={at`/chat/${row.thread}`}>{t.openChat}</Link>
        </>
      )}
    </p>
  );
}

function Context({ row: { message, reasoning, path } }: { row: InboxRow }) {
  if (!message && !reasoning) return null;
  return (
    <dl className="fields">
      {message && (
        <div>
          <dt>{t.inbox.asked}</dt>
          <dd className="verbatim">{messageText(path[0] ?? "", message)}</dd>
        </div>
      )}
      {reasoning && (
        <div>
          <dt>{t.inbox.reasoning}</dt>
          <dd>
            <Excerpt text={reasoning} />
          </dd>
        </div>
      )}
    </dl>
  );
}

function Result({ row, desk, onOpen }: { row: InboxRow } & Pick<Props, "desk" | "onOpen">) {
  const task = useTask();
  const result = consequence(row);
  if (!result) return null;
  const blocker =
    row.waits_for?.title === undefined ? desk.rows.get(row.waits_for?.request ?? "")?.id : row.waits_for.request;
  const markSeen = () => send("POST", at`/requests/${row.id}/seen`).then(() => desk.reread([row.id]));
  return (
    <Notice tone={result.tone}>
      <div className="stack tight">
        <p>{result.text}</p>
        <Technical text={row.outcome?.error} />
        <ErrorNotice error={task.error} />
        {blocker && (
          <button type="button" className="link" onClick={() => onOpen(blocker)}>
            {t.inbox.openBlocker}
          </button>
        )}
        {row.unseen && (
          <div className="actions">
            <button type="button" className="button" data-key="s" onClick={() => task.run(markSeen)}>
              {t.inbox.markSeen}
            </button>
          </div>
        )}
      </div>
    </Notice>
  );
}

import { Inbox } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { useSession } from "../api/session";
import { callTitle } from "../calls/title";
import { Badge, Empty, Loaded, More } from "../components/feedback";
import { Page, Section } from "../components/Page";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { Excerpt } from "../markdown/Markdown";
import { useLists } from "../shell/lists";
import { messageText } from "../workflows/workflow";
import { Batch } from "./Batch";
import { useRequest, type InboxItem } from "./decide";
import { RequestPanel } from "./RequestPanel";

export function InboxPage() {
  const { inbox } = useLists();
  return (
    <Page title={t.nav.inbox} text={t.inbox.text} narrow>
      <Loaded from={inbox}>{(items) => <Items items={items} onDecided={inbox.refresh} />}</Loaded>
      <More pages={inbox} />
    </Page>
  );
}

function Items({ items, onDecided }: { items: InboxItem[]; onDecided: () => Promise<unknown> }) {
  // By ID, so that a request which arrives later is never part of the batch.
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());
  const mine = items.filter((item) => item.can_decide);
  const others = items.filter((item) => !item.can_decide);
  const approvals = mine.filter((item) => item.kind === "approval");
  const chosen = approvals.filter((item) => selected.has(item.id));
  const batch = approvals.length > 1;
  const select = (id: string, on: boolean) =>
    setSelected(new Set(on ? [...selected, id] : [...selected].filter((other) => other !== id)));
  return (
    <>
      {mine.length === 0 && (
        <Empty icon={Inbox} title={t.inbox.empty}>
          {t.inbox.emptyText}
        </Empty>
      )}
      {batch && (
        <Batch requests={chosen} onDecided={onDecided}>
          <label className="check">
            <input
              type="checkbox"
              checked={chosen.length === approvals.length}
              onChange={({ target }) => setSelected(new Set(target.checked ? approvals.map((item) => item.id) : []))}
            />
            {t.inbox.selectAll(approvals.length)}
          </label>
        </Batch>
      )}
      {mine.map((item) => (
        <Item key={item.id} item={item} onDecided={onDecided}>
          {batch && item.kind === "approval" && (
            <input
              type="checkbox"
              aria-label={t.inbox.select(itemTitle(item))}
              checked={selected.has(item.id)}
              onChange={({ target }) => select(item.id, target.checked)}
            />
          )}
        </Item>
      ))}
      {others.length > 0 && (
        <Section title={t.inbox.waitingForOthers}>
          {others.map((item) => (
            <Item key={item.id} item={item} onDecided={onDecided} />
          ))}
        </Section>
      )}
    </>
  );
}

/** The page that a notice by mail links to. */
export function RequestPage({ id }: { id: string }) {
  const loaded = useRequest(id);
  const { inbox } = useLists();
  return (
    <Page title={t.inbox.request} back={{ href: "/inbox", label: t.nav.inbox }} narrow>
      <Loaded from={loaded}>
        {(item) => <Item item={item} onDecided={() => Promise.all([loaded.mutate(), inbox.refresh()])} />}
      </Loaded>
    </Page>
  );
}

const itemTitle = (item: InboxItem) => (item.question ? t.inbox.questionFrom(item.path.at(-1) ?? "") : callTitle(item).title);

const tones = { approval: "warning", question: "info", unknown_outcome: "danger" } as const;

function Item({ item, onDecided, children }: { item: InboxItem; onDecided: () => Promise<unknown>; children?: ReactNode }) {
  const { user } = useSession();
  return (
    <article className="card inbox-item">
      <header>
        {children}
        <div>
          <h2>{itemTitle(item)}</h2>
          <p className="muted small">
            {item.owner} · {item.path[0]} · {dateTime(item.created)}
            {item.owner === user.id && (
              <>
                {" · "}
                <Link href={`/chat/${item.thread}`}>{t.openChat}</Link>
              </>
            )}
          </p>
        </div>
        <Badge tone={tones[item.kind]}>{t.requests.kinds[item.kind]}</Badge>
      </header>
      {(item.message || item.reasoning) && (
        <dl className="fields">
          {item.message && (
            <div>
              <dt>{t.inbox.asked}</dt>
              <dd className="verbatim">{messageText(item.path[0] ?? "", item.message)}</dd>
            </div>
          )}
          {item.reasoning && (
            <div>
              <dt>{t.inbox.reasoning}</dt>
              <dd>
                <Excerpt text={item.reasoning} />
              </dd>
            </div>
          )}
        </dl>
      )}
      <RequestPanel request={item} mayDecide={item.can_decide} onDecided={onDecided} />
    </article>
  );
}

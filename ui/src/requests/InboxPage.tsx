import { Inbox, RefreshCw, Search, SearchX } from "lucide-react";
import { useCallback, useRef, useState } from "react";
import { useLocation, useSearchParams } from "wouter";
import { at, query } from "../api/client";
import { Empty, ErrorNotice, More, Notice, Spinner } from "../components/feedback";
import { Tabs } from "../components/Page";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import { AlertsLink } from "../triggers/Alerts";
import { Batch } from "./Batch";
import { valuesOf } from "./columns";
import type { Desk, View } from "./desk";
import { agentText } from "./headings";
import { RequestPane } from "./RequestPane";
import { hasFiles, isSelectable, type InboxRow } from "./rows";
import { RunGroup } from "./RunGroup";
import { useDesk } from "./useDesk";
import { useKeys } from "./useKeys";

const views: View[] = ["waiting", "asked", "decided"];
const viewQuery = (view: View) => query({ view: view === "waiting" ? "" : view });

/** The list of requests, with the one that the address names open beside it. */
export function InboxPage({ id }: { id: string | undefined }) {
  const [parameters] = useSearchParams();
  const view = views.find((known) => known === parameters.get("view")) ?? "waiting";
  return <DeskView key={view} view={view} openId={id} />;
}

interface Filter {
  text: string;
  kind: string;
  agent: string;
}

function matches(row: InboxRow, { text, kind, agent }: Filter): boolean {
  if ((kind && row.kind !== kind) || (agent && agentText(row) !== agent)) return false;
  if (!text.trim()) return true;
  const values = [...valuesOf(row).values()].map((value) => value.text);
  const searched = [row.owner, row.tool, row.message, ...values].join("\n").toLowerCase();
  const words = text.toLowerCase().split(/\s+/);
  return words.every((word) => searched.includes(word) || searched.includes(word.replace(",", ".")));
}

function DeskView({ view, openId }: { view: View; openId: string | undefined }) {
  const desk = useDesk(view);
  const [, navigate] = useLocation();
  const [filter, setFilter] = useState<Filter>({ text: "", kind: "", agent: "" });
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const task = useTask();
  const element = useRef<HTMLDivElement>(null);

  const onOpen = useCallback(
    (id: string) => navigate(at`/inbox/${id}` + viewQuery(view), { replace: location.pathname !== "/inbox" }),
    [navigate, view],
  );
  const onClose = () => {
    navigate(`/inbox${viewQuery(view)}`, { replace: true });
    const opener = element.current?.querySelector<HTMLElement>("tr[aria-current] button");
    requestAnimationFrame(() => opener?.focus({ preventScroll: true }));
  };
  const onSelect = useCallback((ids: string[], on: boolean) => {
    setTicked((before) => new Set(on ? [...before, ...ids] : [...before].filter((id) => !ids.includes(id))));
  }, []);
  useKeys(element, onOpen);

  const groups = desk.groups
    .map((group) => ({
      ...group,
      rows: group.ids.map((id) => desk.rows.get(id)!).filter((row) => matches(row, filter)),
    }))
    .filter((group) => group.rows.length > 0);
  // A batch covers only what is in sight.
  const isChosen = (row: InboxRow) => ticked.has(row.id) && isSelectable(row);
  const chosen = groups.flatMap((group) => group.rows.filter(isChosen));
  const opened = openId ? desk.rows.get(openId) : undefined;
  return (
    <div className="desk" ref={element} data-open={openId && (opened && hasFiles(opened) ? "wide" : "narrow")}>
      <title>{`${t.nav.inbox} · werk`}</title>
      <div className="desk-list">
        <header className="desk-head">
          <div className="row">
            <h1 className="spacer truncate">{t.nav.inbox}</h1>
            <button
              type="button"
              className={desk.held.size ? "button primary" : "button quiet"}
              data-key="r"
              onClick={() => task.run(() => desk.arrange())}
            >
              <RefreshCw />{" "}
              <span aria-live="polite">{desk.held.size ? t.inbox.showNew(desk.held.size) : t.inbox.tidy}</span>
            </button>
          </div>
          <Tabs
            label={t.nav.inbox}
            tabs={views.map((tab) => ({
              href: `/inbox${viewQuery(tab)}`,
              label: t.inbox.views[tab],
              current: tab === view,
            }))}
          />
          <Filters desk={desk} filter={filter} onChange={setFilter} />
        </header>
        <div className="scroller">
          {groups.map(({ key, unseen, ids, rows }) => (
            <RunGroup
              key={key}
              rows={rows}
              unseen={unseen}
              cut={desk.cursors.includes(ids.at(-1))}
              selected={rows.filter(isChosen).map((row) => row.id)}
              openId={ids.includes(openId ?? "") ? openId : undefined}
              onOpen={onOpen}
              onSelect={onSelect}
            />
          ))}
          {groups.length === 0 && <Nothing desk={desk} />}
          {desk.hasMore && <p className="muted small partial">{t.inbox.partial}</p>}
          <More pages={{ more: desk.hasMore ? () => task.run(() => desk.loadMore()) : undefined }} />
        </div>
        <footer className="desk-foot">
          <Batch requests={chosen} current={() => [...desk.rows.values()]} onAttempt={(ids) => desk.reread(ids)}>
            <button type="button" className="link truncate" onClick={() => setTicked(new Set())}>
              {t.inbox.selectNone}
            </button>
          </Batch>
          {chosen.length === 0 && <p className="muted small truncate spacer keys">{t.inbox.keys}</p>}
          {chosen.length === 0 && <AlertsLink />}
        </footer>
      </div>
      {openId && <RequestPane key={openId} id={openId} desk={desk} onOpen={onOpen} onClose={onClose} />}
      <div className="desk-alert">
        {desk.lost ? <Notice tone="danger">{t.inbox.lost}</Notice> : <ErrorNotice error={task.error} />}
      </div>
    </div>
  );
}

function Filters({ desk, filter, onChange }: { desk: Desk; filter: Filter; onChange: (filter: Filter) => void }) {
  const listed = desk.groups.map((group) => agentText(desk.rows.get(group.ids[0]!)!));
  const agents = [...new Set([...listed, filter.agent])].filter(Boolean).toSorted();
  const bound = (name: keyof Filter) => ({
    value: filter[name],
    onChange: (event: { target: { value: string } }) => onChange({ ...filter, [name]: event.target.value }),
  });
  return (
    <div className="desk-filters">
      <label className="search">
        <Search />
        <input type="search" data-key="/" aria-label={t.inbox.filter} placeholder={t.inbox.filter} {...bound("text")} />
      </label>
      <select aria-label={t.inbox.kind} {...bound("kind")}>
        <option value="">{t.inbox.kind}</option>
        {Object.entries(t.requests.kinds).map(([kind, label]) => (
          <option key={kind} value={kind}>
            {label}
          </option>
        ))}
      </select>
      <select aria-label={t.agent} {...bound("agent")}>
        <option value="">{t.agent}</option>
        {agents.map((agent) => (
          <option key={agent}>{agent}</option>
        ))}
      </select>
    </div>
  );
}

/** It says "empty" only while the server says so. */
function Nothing({ desk }: { desk: Desk }) {
  if (desk.groups.length > 0) return <Empty icon={SearchX} title={t.inbox.noMatch} />;
  if (desk.loaded && !desk.lost) return <Empty icon={Inbox} title={t.inbox.empty[desk.view]} />;
  return (
    <div className="loading">{desk.error ? <ErrorNotice error={desk.error} /> : <Spinner label={t.loading} />}</div>
  );
}

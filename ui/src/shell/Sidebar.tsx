import {
  BookOpen,
  Bot,
  FlaskConical,
  Inbox,
  Plug,
  ScrollText,
  Search,
  Settings,
  SquarePen,
  Workflow,
  Zap,
  type LucideIcon,
} from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { useSession } from "../api/session";
import { More, Spinner } from "../components/feedback";
import { t } from "../i18n";
import { count } from "../i18n/format";
import { AlertCount } from "../triggers/Alerts";
import { messageText } from "../workflows/workflow";
import { dateGroup } from "./dateGroup";
import { useLists } from "./lists";
import { Snippet } from "./Snippet";

export function Sidebar({ search, onSearch }: { search: string; onSearch: (text: string) => void }) {
  const { user, admin, features, project } = useSession();
  const name = user.name || user.email;
  return (
    <nav className="sidebar" aria-label={t.nav.main}>
      <Link href="/" className="brand">
        <img src="/icon.svg" alt="" /> werk <span className="truncate">{project.name}</span>
      </Link>
      <div className="nav-list">
        <NavLink href="/" icon={SquarePen} label={t.nav.newChat} />
        <NavLink href="/inbox" icon={Inbox} label={t.nav.inbox}>
          <InboxCount />
        </NavLink>
        <NavLink href="/agents" icon={Bot} label={t.nav.agents} />
        {admin && <NavLink href="/systems" icon={Plug} label={t.systems.title} />}
        {features.includes("workflows") && <NavLink href="/workflows" icon={Workflow} label={t.nav.workflows} />}
        {admin && (
          <NavLink href="/triggers" icon={Zap} label={t.triggers.title}>
            <AlertCount />
          </NavLink>
        )}
        {features.includes("knowledge") && <NavLink href="/knowledge" icon={BookOpen} label={t.nav.knowledge} />}
        <NavLink href="/runs" icon={ScrollText} label={t.nav.runs} />
        {admin && <NavLink href="/evals" icon={FlaskConical} label={t.nav.evals} />}
      </div>
      <label className="search">
        <Search />
        <input
          type="search"
          aria-label={t.nav.search}
          placeholder={t.nav.search}
          value={search}
          onChange={(e) => onSearch(e.target.value)}
        />
      </label>
      <Threads search={search.trim()} />
      <Link href="/settings" className="nav-link account-link">
        <span className="avatar" aria-hidden>
          {[...name][0]}
        </span>
        <span className="truncate">{name}</span>
        <Settings role="img" aria-hidden={false} aria-label={t.nav.settings} />
      </Link>
    </nav>
  );
}

function NavLink({
  href,
  icon: Icon,
  label,
  children,
}: {
  href: string;
  icon?: LucideIcon;
  label: string;
  children?: ReactNode;
}) {
  const [location] = useLocation();
  const current = location === href || location.startsWith(href + "/");
  return (
    <Link href={href} className="nav-link" title={Icon ? undefined : label} aria-current={current ? "page" : undefined}>
      {Icon && <Icon />}
      <span className="truncate">{label}</span>
      {children}
    </Link>
  );
}

export function InboxCount() {
  const { inbox } = useLists();
  return inbox.count ? <span className="count">{count(inbox.count)}</span> : null;
}

function Threads({ search }: { search: string }) {
  const { threads } = useLists();
  const groups = Map.groupBy(threads.data ?? [], (thread) => dateGroup(thread.updated));
  return (
    <div className="nav-list threads">
      {threads.data?.length === 0 && <p className="muted small">{search ? t.nav.noMatch : t.nav.noThreads}</p>}
      {[...groups].map(([heading, group]) => (
        <Fragment key={heading}>
          <div className="overline">{heading}</div>
          {group.map((thread) => (
            <Fragment key={thread.id}>
              <NavLink href={`/chat/${thread.id}`} label={messageText(thread.agent, thread.title) || thread.agent}>
                {thread.status === "running" && <Spinner label={t.status.running} />}
                {thread.status === "waiting" && <span className="dot" role="img" aria-label={t.status.waiting} />}
              </NavLink>
              {thread.snippet && thread.snippet !== thread.title && <Snippet thread={thread} search={search} />}
            </Fragment>
          ))}
        </Fragment>
      ))}
      <More pages={threads} />
    </div>
  );
}

import { Menu } from "lucide-react";
import { Component, useEffect, useRef, useState, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { useApi } from "../api/client";
import { useSession, type Project } from "../api/session";
import { Notice } from "../components/feedback";
import { IconButton } from "../components/IconButton";
import { ConnectFailure } from "../connections/ConnectFailure";
import { t } from "../i18n";
import { ListsContext, useListsSource } from "./lists";
import { InboxCount, Sidebar } from "./Sidebar";

export function Shell({ children }: { children: ReactNode }) {
  const [location] = useLocation();
  const [search, setSearch] = useState("");
  const lists = useListsSource(search);
  const [menuOpen, setMenuOpen] = useState(false);
  const sidebar = <Sidebar search={search} onSearch={setSearch} />;
  return (
    <ListsContext value={lists}>
      <div className="shell">
        <a className="skip" href="#main">
          {t.nav.skip}
        </a>
        <header className="topbar">
          <IconButton icon={Menu} label={t.nav.menu} onClick={() => setMenuOpen(true)} />
          <Link href="/" className="brand">
            <img src="/icon.svg" alt="" /> werk
          </Link>
          <Link href="/inbox" className="topbar-inbox">
            {t.nav.inbox} <InboxCount />
          </Link>
        </header>
        {menuOpen ? <Drawer onClose={() => setMenuOpen(false)}>{sidebar}</Drawer> : sidebar}
        <main id="main" tabIndex={-1}>
          <ProjectErrors />
          <ConnectFailure />
          <Contained location={location}>{children}</Contained>
        </main>
      </div>
    </ListsContext>
  );
}

/** The sidebar on a phone. A tap on a link or beside it closes it. */
function Drawer({ onClose, children }: { onClose: () => void; children: ReactNode }) {
  const ref = useRef<HTMLDialogElement>(null);
  useEffect(() => ref.current?.showModal(), []);
  return (
    <dialog
      ref={ref}
      className="drawer"
      aria-label={t.nav.menu}
      onClose={onClose}
      onClick={({ target }) => (target === ref.current || (target as Element).closest("a")) && ref.current?.close()}
    >
      {children}
    </dialog>
  );
}

function ProjectErrors() {
  const { admin } = useSession();
  const { errors = [], differing_nodes } =
    useApi<Project>(admin ? "/project" : null, { refreshInterval: 5000 }).data ?? {};
  if (errors.length === 0 && !differing_nodes) return null;
  return (
    <div className="banner">
      {errors.length > 0 ? (
        <Notice tone="danger" details={errors}>
          {t.projectBroken}
        </Notice>
      ) : (
        <Notice tone="warning" details={differing_nodes}>
          {t.nodesDiffer}
        </Notice>
      )}
    </div>
  );
}

/** Keeps a page that fails to render from taking the navigation with it. */
class Contained extends Component<{ location: string; children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  componentDidUpdate(before: { location: string }) {
    if (this.state.error && before.location !== this.props.location) this.setState({ error: undefined });
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <div className="banner">
        <Notice tone="danger" details={[String(this.state.error)]}>
          {t.pageFailed}
        </Notice>
      </div>
    );
  }
}

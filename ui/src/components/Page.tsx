import { ChevronLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

interface PageProps {
  title: string;
  text?: ReactNode;
  back?: { href: string; label: string };
  actions?: ReactNode;
  narrow?: boolean;
  children: ReactNode;
}

export function Page({ title, text, back, actions, narrow, children }: PageProps) {
  return (
    <div className="scroller">
      <title>{`${title} · werk`}</title>
      <div className={narrow ? "page narrow" : "page"}>
        <header className="page-header">
          <div>
            {back && (
              <Link href={back.href} className="back">
                <ChevronLeft /> {back.label}
              </Link>
            )}
            <h1>{title}</h1>
            {text && <p className="muted">{text}</p>}
          </div>
          {actions && <div className="actions">{actions}</div>}
        </header>
        {children}
      </div>
    </div>
  );
}

export function Section({ title, actions, children }: { title: string; actions?: ReactNode; children: ReactNode }) {
  return (
    <section className="section">
      <header>
        <h2>{title}</h2>
        {actions}
      </header>
      {children}
    </section>
  );
}

/** On a phone the current tab may be past the edge. */
const reveal = (tab: HTMLElement | null) => tab?.scrollIntoView({ block: "nearest", inline: "nearest" });

export function Tabs({ label, tabs }: { label: string; tabs: { href: string; label: string; current: boolean }[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <Link
          key={tab.href}
          href={tab.href}
          aria-current={tab.current ? "page" : undefined}
          ref={tab.current ? reveal : undefined}
        >
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}

export function Stats({ items }: { items: [label: string, value: ReactNode, note?: string][] }) {
  return (
    <dl className="stats">
      {items.map(([label, value, note]) => (
        <div key={label} className="card">
          <dt>{label}</dt>
          <dd>
            {value}
            {note && <small>{note}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}

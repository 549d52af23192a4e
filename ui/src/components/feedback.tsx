import { CircleAlert, CircleCheck, Info, LoaderCircle, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError, type Pages } from "../api/client";
import type { RunStatus } from "../api/journal";
import { t } from "../i18n";

export type Tone = "neutral" | "info" | "success" | "warning" | "danger";

const icons = { neutral: Info, info: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

export function Notice({ tone, details, children }: { tone: Tone; details?: string[]; children: ReactNode }) {
  const Icon = icons[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "danger" ? "alert" : "status"}>
      <Icon />
      <div>
        {children}
        {details?.map((line, i) => (
          <p key={i} className="detail">
            {line}
          </p>
        ))}
      </div>
    </div>
  );
}

export function ErrorNotice({ error }: { error: Error | undefined }) {
  if (!error) return null;
  return (
    <Notice tone="danger" details={error instanceof ApiError ? error.details : undefined}>
      {error.message}
    </Notice>
  );
}

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

const runTones: Record<RunStatus, Tone> = {
  running: "info",
  waiting: "warning",
  completed: "success",
  limit: "warning",
  failed: "danger",
  cancelled: "neutral",
};

export const StatusBadge = ({ status }: { status: RunStatus }) => (
  <Badge tone={runTones[status]}>{t.status[status]}</Badge>
);

export function Spinner({ label }: { label?: string }) {
  return <LoaderCircle className="spinner" role={label && "img"} aria-hidden={!label} aria-label={label} />;
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

/** Renders data once it is there, and until then its error or a spinner. */
export function Loaded<T>({ from, children }: { from: { data?: T; error?: Error }; children: (data: T) => ReactNode }) {
  if (from.data !== undefined) return children(from.data);
  return (
    <div className="loading">{from.error ? <ErrorNotice error={from.error} /> : <Spinner label={t.loading} />}</div>
  );
}

export function More({ pages }: { pages: Pick<Pages<unknown>, "more"> }) {
  if (!pages.more) return null;
  return (
    <button type="button" className="more" onClick={pages.more}>
      {t.loadMore}
    </button>
  );
}

import { X } from "lucide-react";
import { Link } from "wouter";
import { at, query, send } from "../api/client";
import { ErrorNotice } from "../components/feedback";
import { IconButton } from "../components/IconButton";
import { Section } from "../components/Page";
import { Table } from "../components/Table";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { dateTime } from "../i18n/format";
import { Technical } from "../requests/Technical";
import { RunDelivery } from "./RunDelivery";
import { useAlerts, type Alert } from "./triggers";

export function AlertCount() {
  const total = useAlerts().data?.total;
  return total ? <span className="count">{total > 99 ? "99+" : total}</span> : null;
}

/** Leads an admin from another page to the alerts, if there are any. */
export function AlertsLink() {
  const total = useAlerts().data?.total;
  if (!total) return null;
  return (
    <Link href="/triggers" className="badge warning">
      {t.triggers.alertCount(total)}
    </Link>
  );
}

export function Alerts() {
  const { data, error, mutate } = useAlerts();
  const task = useTask();
  const alerts = data?.alerts ?? [];
  const newest = alerts[0];
  if (!data || !newest) return <ErrorNotice error={error} />;
  const dismiss = (path: string) => task.run(() => send("DELETE", path).then(() => mutate()));
  const dismissAll = (
    <button type="button" className="button" onClick={() => dismiss(`/alerts${query({ until: newest.created })}`)}>
      {t.triggers.dismissAll}
    </button>
  );
  const again = ({ kind, delivery }: Alert) =>
    kind === "run_failed" && delivery && <RunDelivery id={delivery} again onStarted={mutate} />;
  const dismissOne = ({ id }: Alert) => (
    <IconButton icon={X} label={t.triggers.dismiss} onClick={() => dismiss(at`/alerts/${id}`)} />
  );
  return (
    <Section title={t.triggers.alertCount(data.total)} actions={dismissAll}>
      <ErrorNotice error={task.error} />
      <Table
        rows={alerts}
        rowKey={(alert) => alert.id}
        columns={[
          { title: t.triggers.alert, kind: "main", cell: (alert) => <AlertText alert={alert} /> },
          { title: t.triggers.since, minor: true, cell: (alert) => dateTime(alert.created) },
          { title: t.actions, kind: "tools", minor: true, cell: again },
          { title: t.triggers.dismiss, kind: "tools", cell: dismissOne },
        ]}
      />
    </Section>
  );
}

function AlertText({ alert: { kind, workflow = "", cause, reason, run } }: { alert: Alert }) {
  const headline = t.triggers.alerts[kind]?.replace("NAME", () => workflow) ?? kind;
  return (
    <>
      <span className="cause">{run ? <Link href={at`/runs/${run}`}>{headline}</Link> : headline}</span>
      {reason && <small className="cause">{explain(reason)}</small>}
      <Technical text={cause} />
    </>
  );
}

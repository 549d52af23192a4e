import { useState } from "react";
import { Link } from "wouter";
import { at, usePages } from "../api/client";
import type { RunStatus } from "../api/journal";
import { Badge, ErrorNotice, Loaded, More, Notice, StatusBadge } from "../components/feedback";
import { Toggle } from "../components/forms";
import { Page, Section, Stats } from "../components/Page";
import { Table } from "../components/Table";
import { t } from "../i18n";
import { cost, count, dateTime } from "../i18n/format";
import { messageText, workflowAgent } from "../workflows/workflow";
import { DiscardDelivery } from "./DiscardDelivery";
import { RunDelivery } from "./RunDelivery";
import { PauseButton, StateBadge } from "./TriggersPage";
import { firstLine, pathOf, useAlerts, useTriggers, type Delivery, type Trigger } from "./triggers";

export function TriggerPage({ workflow, origin }: { workflow: string; origin: string }) {
  const { data, error, mutate } = useTriggers();
  const found = data?.find((trigger) => trigger.workflow === workflow && trigger.origin === origin);
  return (
    <Loaded from={{ data: found, error: error ?? (data && new Error(t.errors.not_found)) }}>
      {(trigger) => (
        <Page
          title={workflow}
          back={{ href: "/triggers", label: t.triggers.title }}
          text={
            <>
              <StateBadge trigger={trigger} /> {t.triggers.origins[trigger.origin]} · <code>{trigger.source}</code> ·{" "}
              {trigger.as}
            </>
          }
          actions={<PauseButton trigger={trigger} onChanged={mutate} />}
        >
          {trigger.cause && (
            <Notice tone="danger" details={[trigger.cause]}>
              {t.triggers.failingSince(trigger.failing_since ? dateTime(trigger.failing_since) : "–")}
            </Notice>
          )}
          <Stats items={figuresOf(trigger)} />
          <Deliveries trigger={trigger} />
        </Page>
      )}
    </Loaded>
  );
}

function figuresOf({ next, waiting, held, runs_per_hour = 0, daily_usd = 0 }: Trigger): [string, string][] {
  if (next) return [[t.triggers.next, dateTime(next)]];
  return [
    [t.triggers.deliveryStates.waiting, count(waiting)],
    [t.triggers.deliveryStates.held, count(held)],
    [t.triggers.runsPerHour, count(runs_per_hour)],
    [t.triggers.dailyCost, cost(daily_usd)],
  ];
}

function Deliveries({ trigger }: { trigger: Trigger }) {
  const [troubled, setTroubled] = useState(false);
  const filter = { troubled: troubled ? "true" : "" };
  const pages = usePages(`${pathOf(trigger)}/deliveries`, filter, (last: Delivery) => ({ before: last.id }), 4000);
  const alerts = useAlerts();
  const refresh = () => Promise.all([pages.refresh(), alerts.mutate()]);
  const tools = ({ id, run, can_run, state }: Delivery) => (
    <>
      {can_run && <RunDelivery id={id} again={!!run} onStarted={refresh} />}{" "}
      {(state === "held" || state === "waiting") && <DiscardDelivery id={id} onDiscarded={refresh} />}
    </>
  );
  const toggle = <Toggle label={t.triggers.onlyTroubled} checked={troubled} onChange={setTroubled} />;
  return (
    <Section title={t.triggers.deliveries} actions={toggle}>
      {pages.data && <ErrorNotice error={pages.error} />}
      <Loaded from={pages}>
        {(rows) =>
          rows.length === 0 ? (
            <p className="muted">{t.triggers.noDeliveries}</p>
          ) : (
            <Table
              rows={rows}
              rowKey={(delivery) => delivery.id}
              columns={[
                { title: t.triggers.delivery, kind: "main", cell: (delivery) => <DeliveryText delivery={delivery} /> },
                { title: t.runs.status, cell: (delivery) => <DeliveryBadge delivery={delivery} /> },
                { title: t.triggers.received, minor: true, cell: (delivery) => dateTime(delivery.received) },
                { title: t.actions, kind: "tools", cell: tools },
              ]}
            />
          )
        }
      </Loaded>
      <More pages={pages} />
    </Section>
  );
}

function DeliveryText({ delivery: { workflow, title, run, status, reason = "", cause } }: { delivery: Delivery }) {
  const text = title ? messageText(workflowAgent(workflow), title.slice(0, 200)) || workflow : t.triggers.erased;
  const why = [t.triggers.reasons[reason], cause && firstLine(cause)].filter(Boolean).join(" ");
  return (
    <>
      {run && status ? <Link href={at`/runs/${run}`}>{text}</Link> : <span>{text}</span>}
      {why && <small className="cause">{why}</small>}
    </>
  );
}

function DeliveryBadge({ delivery: { state, status } }: { delivery: Delivery }) {
  if (status) return <StatusBadge status={status as RunStatus} />;
  const tone = state === "refused" ? "danger" : state === "held" || state === "waiting" ? "warning" : "neutral";
  return <Badge tone={tone}>{t.triggers.deliveryStates[state]}</Badge>;
}

import { Pause, Play, Zap } from "lucide-react";
import { Link } from "wouter";
import { send } from "../api/client";
import { Badge, Empty, ErrorNotice, Loaded, type Tone } from "../components/feedback";
import { Page, Section } from "../components/Page";
import { Table } from "../components/Table";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { Alerts } from "./Alerts";
import { pathOf, useTriggers, type Trigger } from "./triggers";

export function TriggersPage() {
  const loaded = useTriggers();
  return (
    <Page title={t.triggers.title} text={t.triggers.text}>
      {loaded.data && <ErrorNotice error={loaded.error} />}
      <Loaded from={loaded}>
        {(triggers) =>
          triggers.length === 0 ? (
            <Empty icon={Zap} title={t.triggers.none}>
              {t.triggers.noneText}
            </Empty>
          ) : (
            <Section title={t.triggers.all}>
              <TriggerTable triggers={triggers} onChanged={loaded.mutate} />
            </Section>
          )
        }
      </Loaded>
      <Alerts />
    </Page>
  );
}

function TriggerTable({ triggers, onChanged }: { triggers: Trigger[]; onChanged: () => Promise<unknown> }) {
  const describe = (trigger: Trigger) => (
    <>
      <Link href={pathOf(trigger)}>{trigger.workflow}</Link>
      <small>
        {[t.triggers.origins[trigger.origin], trigger.source, backlogOf(trigger)].filter(Boolean).join(" · ")}
      </small>
      {trigger.cause && <small className="cause">{trigger.cause}</small>}
    </>
  );
  return (
    <Table
      rows={triggers}
      rowKey={pathOf}
      columns={[
        { title: t.triggers.workflow, kind: "main", cell: describe },
        { title: t.runs.status, cell: (trigger) => <StateBadge trigger={trigger} /> },
        { title: t.triggers.last, minor: true, cell: ({ last }) => (last ? dateTime(last) : "–") },
        {
          title: t.actions,
          kind: "tools",
          minor: true,
          cell: (row) => <PauseButton trigger={row} onChanged={onChanged} />,
        },
      ]}
    />
  );
}

const backlogOf = ({ waiting, held }: Trigger) =>
  [waiting > 0 && t.triggers.waitingCount(waiting), held > 0 && t.triggers.heldCount(held)].filter(Boolean).join(" · ");

const tones: Record<Trigger["state"], Tone> = {
  active: "success",
  paused: "neutral",
  failing: "danger",
  unserved: "danger",
  runs_capped: "warning",
  cost_capped: "warning",
};

export const StateBadge = ({ trigger: { state } }: { trigger: Trigger }) => (
  <Badge tone={tones[state]}>{t.triggers.states[state]}</Badge>
);

export function PauseButton({ trigger, onChanged }: { trigger: Trigger; onChanged: () => Promise<unknown> }) {
  const task = useTask();
  const paused = trigger.state === "paused";
  const change = () => send("PATCH", pathOf(trigger), { paused: !paused }).then(() => onChanged());
  return (
    <>
      <button type="button" className="button" onClick={() => task.run(change)}>
        {paused ? <Play /> : <Pause />} {paused ? t.triggers.resume : t.triggers.pause}
      </button>
      <ErrorNotice error={task.error} />
    </>
  );
}

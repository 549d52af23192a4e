import { MessageSquare, Square } from "lucide-react";
import { Link } from "wouter";
import { at, send } from "../api/client";
import { useSession } from "../api/session";
import { cacheShare, totalInput } from "../api/usage";
import { Badge, ErrorNotice, Loaded, StatusBadge } from "../components/feedback";
import { FileLinks } from "../components/FileLink";
import { Page, Section, Stats } from "../components/Page";
import { useTask } from "../components/useTask";
import { AddCaseButton } from "../evals/AddCaseButton";
import { t } from "../i18n";
import { compact, cost, dateTime, duration, percent } from "../i18n/format";
import { runTitle, useTimeline } from "./runs";
import { Timeline } from "./Timeline";

export function RunPage({ id }: { id: string }) {
  const loaded = useTimeline(id);
  const { user } = useSession();
  const task = useTask();
  const stop = () => task.run(() => send("POST", at`/runs/${id}/cancel`).then(() => loaded.mutate()));
  return (
    <Loaded from={loaded}>
      {({ run, runs, events }) => (
        <Page
          title={runTitle(run)}
          back={{ href: "/runs", label: t.nav.runs }}
          text={
            <>
              <StatusBadge status={run.status} /> {run.dry_run && <Badge tone="info">{t.dryRun}</Badge>} {run.agent} ·{" "}
              {run.owner} · {dateTime(run.started)}
            </>
          }
          actions={
            <>
              {!run.ended && (
                <button type="button" className="button" onClick={stop}>
                  <Square className="filled" /> {t.chat.stop}
                </button>
              )}
              {run.ended && !run.private && <AddCaseButton source={{ run: run.run }} look="button" />}
              {run.owner === user.id && (
                <Link href={`/chat/${run.thread}`} className="button">
                  <MessageSquare /> {t.openChat}
                </Link>
              )}
            </>
          }
        >
          <ErrorNotice error={task.error} />
          <FileLinks files={events.find((event) => event.type === "run_started")?.start.attachments} />
          <Stats
            items={[
              [t.cost, cost(run.usage.cost_usd)],
              [t.runs.steps, run.steps],
              [t.runs.workingTime, duration(run.elapsed_ns / 1e6)],
              [t.runs.input, compact(totalInput(run.usage)), t.runs.cached(percent(cacheShare(run.usage)))],
              [t.runs.output, compact(run.usage.output_tokens)],
            ]}
          />
          <Section title={t.runs.timeline} actions={<code className="muted small">{run.run}</code>}>
            {run.private && <p className="muted small">{t.runs.privateText}</p>}
            <Timeline root={run} below={runs} events={events} />
          </Section>
        </Page>
      )}
    </Loaded>
  );
}

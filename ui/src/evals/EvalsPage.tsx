import { FlaskConical, GitCompareArrows, Play } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { Link, useLocation } from "wouter";
import { at, query, send, useApi, usePages, usePolled } from "../api/client";
import type { AgentSummary } from "../api/session";
import { Dialog } from "../components/Dialog";
import { Badge, Empty, Loaded, More, Notice } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { Page, Section } from "../components/Page";
import { Table } from "../components/Table";
import { t } from "../i18n";
import { cost, dateTime } from "../i18n/format";
import { score, type Job, type Result, type Suite } from "./evals";
import { JobProgress } from "./JobProgress";
import { Offers } from "./Offers";

const whileRunning = (jobs: Job[]) => (jobs.some((job) => job.status === "running") ? 1000 : 0);

export function EvalsPage() {
  const suites = useApi<Suite[]>("/evals/suites");
  const jobs = usePolled("/evals/jobs", whileRunning);
  const results = usePages("/evals/results", {}, (last: Result) => ({ before: last.id }));
  const [starting, setStarting] = useState<Suite>();
  const finished = jobs.data?.filter((job) => job.status !== "running").length;
  const refreshResults = useEffectEvent(results.refresh);
  useEffect(() => void refreshResults(), [finished]);
  return (
    <Page title={t.nav.evals} text={t.evals.text}>
      <Offers onReviewed={() => suites.mutate()} />
      <Section title={t.evals.suites}>
        <Loaded from={suites}>{(rows) => <Suites suites={rows} onStart={setStarting} />}</Loaded>
        {jobs.data?.map(
          (job, i) =>
            (job.status === "running" || i === 0) && <JobProgress key={job.id} job={job} onCancelled={jobs.mutate} />,
        )}
      </Section>
      {results.data && results.data.length > 0 && <Results results={results.data} />}
      <More pages={results} />
      {starting && (
        <StartDialog suite={starting} onStarted={() => jobs.mutate()} onClose={() => setStarting(undefined)} />
      )}
    </Page>
  );
}

function Suites({ suites, onStart }: { suites: Suite[]; onStart: (suite: Suite) => void }) {
  if (suites.length === 0) {
    return (
      <Empty icon={FlaskConical} title={t.evals.noSuites}>
        {t.evals.noSuitesText} <Link href="/agents">{t.workbench.viaAgent}</Link>
      </Empty>
    );
  }
  return (
    <>
      <Table
        rows={suites}
        rowKey={(suite) => suite.name}
        columns={[
          {
            title: t.evals.suite,
            kind: "main",
            cell: ({ name }) => <Link href={at`/evals/suites/${name}`}>{name}</Link>,
          },
          { title: t.agent, minor: true, cell: (suite) => suite.workflow ?? suite.agent },
          { title: t.evals.cases, kind: "number", cell: (suite) => suite.cases },
          {
            title: t.actions,
            kind: "tools",
            cell: (suite) => (
              <button
                type="button"
                className="button"
                aria-label={t.startNamed(suite.name)}
                disabled={!!suite.error || suite.cases === 0}
                onClick={() => onStart(suite)}
              >
                <Play /> {t.start}
              </button>
            ),
          },
        ]}
      />
      {suites.map(
        ({ name, error }) =>
          error && (
            <Notice key={name} tone="danger" details={[error]}>
              {name}
            </Notice>
          ),
      )}
    </>
  );
}

function Results({ results }: { results: Result[] }) {
  const [, navigate] = useLocation();
  const [chosen, setChosen] = useState<string[]>([]);
  const [after, before] = results.filter((result) => chosen.includes(result.id)); // the list is newest first
  const compare = (
    <button
      type="button"
      className="button"
      disabled={!before}
      onClick={() => navigate(`/evals/compare${query({ before: before?.id, after: after?.id })}`)}
    >
      <GitCompareArrows /> {before ? t.evals.compare : t.evals.chooseTwo}
    </button>
  );
  const choose = (id: string, on: boolean) =>
    setChosen(on ? [...chosen.slice(-1), id] : chosen.filter((other) => other !== id));
  return (
    <Section title={t.evals.results} actions={compare}>
      <Table
        rows={results}
        rowKey={(result) => result.id}
        columns={[
          {
            title: t.evals.compare,
            kind: "tools",
            cell: ({ id }) => (
              <input
                type="checkbox"
                aria-label={t.inbox.select(id)}
                checked={chosen.includes(id)}
                onChange={(e) => choose(id, e.target.checked)}
              />
            ),
          },
          {
            title: t.evals.suite,
            kind: "main",
            cell: (result) => (
              <>
                <Link href={at`/evals/${result.id}`}>{result.suite}</Link>
                <small>{dateTime(result.started)}</small>
              </>
            ),
          },
          { title: t.agent, cell: (result) => result.agent },
          { title: t.model, minor: true, cell: (result) => result.model },
          { title: t.cost, kind: "number", minor: true, cell: (result) => cost(result.usage.cost_usd) },
          {
            title: t.evals.score,
            kind: "number",
            cell: (result) => (
              <>
                {(result.errors > 0 || result.stopped) && <Badge tone="warning">{t.evals.incomplete}</Badge>}{" "}
                <strong>{score(result)}</strong>
              </>
            ),
          },
        ]}
      />
    </Section>
  );
}

function StartDialog({
  suite,
  onStarted,
  onClose,
}: {
  suite: Suite;
  onStarted: () => Promise<unknown>;
  onClose: () => void;
}) {
  const agents = useApi<AgentSummary[]>("/agents").data ?? [];
  const start = async ({ agent, model, repeat }: Record<string, string>) => {
    await send("POST", "/evals/jobs", {
      suite: suite.name,
      agent: agent || undefined,
      model: model || undefined,
      repeat: Number(repeat),
    });
    await onStarted();
    onClose();
  };
  return (
    <Dialog title={t.startNamed(suite.name)} onClose={onClose}>
      <Form onSubmit={start}>
        <p className="muted">{t.evals.startText}</p>
        {!suite.workflow && (
          <Field label={t.agent}>
            <select name="agent" defaultValue={suite.agent}>
              {[...new Set([suite.agent, ...agents.map((agent) => agent.name)])].map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </Field>
        )}
        <Field label={t.optional(t.model)} hint={t.evals.modelHint}>
          <input name="model" />
        </Field>
        <Field label={t.evals.repeat}>
          <input name="repeat" type="number" min={1} defaultValue={1} required />
        </Field>
        <Submit onCancel={onClose}>{t.start}</Submit>
      </Form>
    </Dialog>
  );
}

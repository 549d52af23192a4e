import { useState } from "react";
import { at, useApi } from "../api/client";
import { Loaded, Notice } from "../components/feedback";
import { Toggle } from "../components/forms";
import { Page, Section, Stats } from "../components/Page";
import { useShown } from "../components/useShown";
import { t } from "../i18n";
import { cost, count, dateTime, duration } from "../i18n/format";
import { CaseBadge, CaseRow } from "./CaseRow";
import { interval, score, type Case, type Result } from "./evals";

export function ResultPage({ id }: { id: string }) {
  const [faultsOnly, setFaultsOnly] = useState(false);
  return (
    <Loaded from={useApi<Result>(at`/evals/results/${id}`)}>
      {(result) => (
        <Page
          title={result.suite}
          text={`${result.agent} · ${result.model} · ${dateTime(result.started)}`}
          back={{ href: "/evals", label: t.nav.evals }}
        >
          {result.stopped && <Notice tone="warning">{result.stopped}</Notice>}
          <Stats
            items={[
              [t.evals.score, score(result), t.evals.interval(interval(result))],
              [
                t.evals.states.passed,
                t.outOf(result.passed, result.passed + result.failed),
                result.errors ? t.evals.withoutVerdict(result.errors) : undefined,
              ],
              [t.evals.calls, count(result.calls)],
              [t.cost, cost(result.usage.cost_usd)],
              [t.evals.duration, duration(result.seconds * 1000)],
            ]}
          />
          {result.advice && (
            <Notice tone="info" details={result.advice.slice(0, 5).map(({ change, samples }) => `${change} (${samples}×)`)}>
              {t.evals.advice}
            </Notice>
          )}
          {result.hint && <Notice tone="neutral">{result.hint}</Notice>}
          <Section
            title={t.evals.cases}
            actions={<Toggle label={t.evals.faultsOnly} checked={faultsOnly} onChange={setFaultsOnly} />}
          >
            <Cases cases={result.cases.filter((c) => !faultsOnly || c.status !== "passed")} />
          </Section>
        </Page>
      )}
    </Loaded>
  );
}

function Cases({ cases }: { cases: Case[] }) {
  const [shown, more] = useShown(cases, 100);
  return (
    <div className="calls">
      {shown.map((c) => (
        <CaseRow key={c.name} sides={[[t.evals.called, c]]} badges={<CaseBadge status={c.status} />} />
      ))}
      {more}
    </div>
  );
}

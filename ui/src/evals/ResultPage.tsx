import { Wrench } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { at, useApi } from "../api/client";
import { Loaded, Notice } from "../components/feedback";
import { Toggle } from "../components/forms";
import { Page, Section, Stats } from "../components/Page";
import { t } from "../i18n";
import { cost, count, dateTime, duration } from "../i18n/format";
import { AdviceList } from "./Advice";
import { CaseRows } from "./CaseRow";
import { interval, isWorkflow, score, workbenchLink, type Result } from "./evals";
import { FieldScores } from "./FieldScores";

export function ResultPage({ id }: { id: string }) {
  const [faultsOnly, setFaultsOnly] = useState(false);
  return (
    <Loaded from={useApi<Result>(at`/evals/results/${id}`)}>
      {(result) => (
        <Page
          title={result.suite}
          text={[result.agent, result.model, dateTime(result.started), result.draft && t.workbench.draft]
            .filter(Boolean)
            .join(" · ")}
          back={{ href: "/evals", label: t.nav.evals }}
          actions={
            !isWorkflow(result.agent) && (
              <Link className="button" href={workbenchLink(result)}>
                <Wrench /> {t.workbench.title}
              </Link>
            )
          }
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
          <AdviceList result={result} />
          {result.hint && <Notice tone="neutral">{result.hint}</Notice>}
          <FieldScores sides={[result.fields]} />
          <Section
            title={t.evals.cases}
            actions={<Toggle label={t.evals.faultsOnly} checked={faultsOnly} onChange={setFaultsOnly} />}
          >
            <CaseRows subject={result} cases={result.cases.filter((c) => !faultsOnly || c.status !== "passed")} />
          </Section>
        </Page>
      )}
    </Loaded>
  );
}

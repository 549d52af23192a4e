import { ArrowRight } from "lucide-react";
import { useSearch } from "wouter";
import { useApi } from "../api/client";
import { Loaded, Notice } from "../components/feedback";
import { Page, Section } from "../components/Page";
import { Table } from "../components/Table";
import { useShown } from "../components/useShown";
import { t } from "../i18n";
import { cost, count } from "../i18n/format";
import { CaseBadge, CaseRow } from "./CaseRow";
import { interval, score, type Comparison, type Side } from "./evals";

const figures: [string, (side: Side) => string][] = [
  [t.agent, (side) => side.agent],
  [t.model, (side) => side.model],
  [t.evals.score, (side) => score(side)],
  [t.evals.intervalTitle, interval],
  [t.evals.calls, (side) => count(side.calls)],
  [t.evals.tokens, (side) => count(Math.round(side.tokens))],
  [t.cost, (side) => cost(side.cost_usd)],
];

export function ComparisonPage() {
  const loaded = useApi<Comparison>(`/evals/compare?${useSearch()}`);
  return (
    <Page title={t.evals.comparison} back={{ href: "/evals", label: t.nav.evals }}>
      <Loaded from={loaded}>
        {({ before, after, verdict, fixed, broken, paired, unpaired, cases }) => (
          <>
            <Notice tone="info" details={[verdict]}>
              {t.evals.changes(paired, fixed, broken)} {unpaired > 0 && t.evals.unpaired(unpaired)}
            </Notice>
            <Table
              rows={figures}
              rowKey={([name]) => name}
              columns={[
                { title: t.evals.figure, cell: ([name]) => name },
                { title: t.evals.before, kind: "number", cell: ([, of]) => of(before) },
                { title: t.evals.after, kind: "number", cell: ([, of]) => of(after) },
              ]}
            />
            {(["broken", "fixed", "same"] as const).map((change) => (
              <Changes key={change} title={t.evals.changeKinds[change]} pairs={cases.filter((pair) => pair.change === change)} />
            ))}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Changes({ title, pairs }: { title: string; pairs: Comparison["cases"] }) {
  const [shown, more] = useShown(pairs, 100);
  if (pairs.length === 0) return null;
  return (
    <Section title={`${title} (${pairs.length})`}>
      <div className="calls">
        {shown.map(({ name, before, after }) => (
          <CaseRow
            key={name}
            sides={[
              [t.evals.before, before],
              [t.evals.after, after],
            ]}
            badges={
              <>
                <span className="row minor">
                  <CaseBadge status={before.status} /> <ArrowRight />
                </span>
                <CaseBadge status={after.status} />
              </>
            }
          />
        ))}
        {more}
      </div>
    </Section>
  );
}

import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import { Notice } from "../components/feedback";
import { Section } from "../components/Page";
import { Table } from "../components/Table";
import { useShown } from "../components/useShown";
import { locale, t } from "../i18n";
import { cost, count } from "../i18n/format";
import { CaseBadge, CaseRow } from "./CaseRow";
import { interval, score, type Comparison, type Side, type Subject } from "./evals";
import { FieldScores } from "./FieldScores";

type Figure = [name: string, of: (side: Side) => string];

const subjects: Figure[] = [
  [t.agent, (side) => side.agent],
  [t.model, (side) => side.model],
];

const figures: Figure[] = [
  [t.evals.score, (side) => score(side)],
  [t.evals.intervalTitle, interval],
  [t.evals.calls, (side) => count(side.calls)],
  [t.evals.tokens, (side) => count(Math.round(side.tokens))],
  [t.cost, (side) => cost(side.cost_usd)],
];

/** Whether the difference could be chance, by the exact paired test. */
function chance({ fixed, broken, p }: Comparison): string[] {
  if (fixed + broken === 0) return [];
  const digits = (value: number) => value.toLocaleString(locale, { maximumSignificantDigits: 2 });
  const value = p < 0.0001 ? `p\u00a0<\u00a0${digits(0.0001)}` : `p\u00a0=\u00a0${digits(p)}`;
  return [p < 0.05 ? t.workbench.unlikelyChance(value) : t.workbench.couldBeChance(value)];
}

interface Props {
  comparison: Comparison;
  /** Given where both sides are of one agent and model on this suite. */
  suite?: string;
  /** Set after a tuning. These same cases chose the edits, so a test for chance would not be valid. */
  tuned?: boolean;
  /** What stands right below the verdict. */
  children?: ReactNode;
}

export function BeforeAndAfter({ comparison, suite, tuned, children }: Props) {
  const { before, after, fixed, broken, paired, unpaired, cases } = comparison;
  const changes = (change: keyof typeof t.evals.changeKinds) => (
    <Changes
      title={t.evals.changeKinds[change]}
      subject={{ agent: after.agent, suite: suite ?? "" }}
      pairs={cases.filter((pair) => pair.change === change)}
      atFirst={suite ? 10 : 100}
    />
  );
  return (
    <>
      <Notice tone={broken > 0 ? "warning" : "info"} details={tuned ? [t.workbench.chosenOnThese] : chance(comparison)}>
        {t.evals.changes(paired, fixed, broken)} {unpaired > 0 && t.evals.unpaired(unpaired)}
      </Notice>
      {children}
      {changes("broken")}
      {changes("fixed")}
      <Table
        rows={suite ? figures : [...subjects, ...figures]}
        rowKey={([name]) => name}
        columns={[
          { title: t.evals.figure, cell: ([name]) => name },
          { title: t.evals.before, kind: "number", cell: ([, of]) => of(before) },
          { title: t.evals.after, kind: "number", cell: ([, of]) => of(after) },
        ]}
      />
      <FieldScores sides={[before.fields, after.fields]} />
      {changes("same")}
    </>
  );
}

interface ChangesProps {
  title: string;
  subject: Subject;
  pairs: Comparison["cases"];
  atFirst: number;
}

function Changes({ title, subject, pairs, atFirst }: ChangesProps) {
  const failingFirst = pairs.toSorted(
    (a, b) => Number(a.after.status === "passed") - Number(b.after.status === "passed"),
  );
  const [shown, more] = useShown(failingFirst, atFirst);
  if (pairs.length === 0) return null;
  return (
    <Section title={`${title} (${pairs.length})`}>
      <div className="calls">
        {shown.map(({ name, before, after }) => (
          <CaseRow
            key={name}
            subject={subject}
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

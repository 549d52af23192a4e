import { Section } from "../components/Page";
import { Table } from "../components/Table";
import { t } from "../i18n";
import { percent } from "../i18n/format";

interface Score {
  field: string;
  passed: number;
  failed: number;
}

const share = (score: Score | undefined) => (score ? score.passed / (score.passed + score.failed) : 1);

const shown = (score: Score | undefined) =>
  score ? `${score.passed}/${score.passed + score.failed} · ${percent(share(score))}` : "–";

/** The score of each field in one result, or before and after, with the weakest first. */
export function FieldScores({ sides }: { sides: (Score[] | null | undefined)[] }) {
  const byField = sides.map((scores) => new Map(scores?.map((score) => [score.field, score])));
  const weakest = (field: string) => Math.min(...byField.map((side) => share(side.get(field))));
  const fields = [...new Set(byField.flatMap((side) => [...side.keys()]))].sort((a, b) => weakest(a) - weakest(b));
  if (fields.length === 0) return null;
  const titles = sides.length === 1 ? [t.cases.right] : [t.cases.before, t.cases.after];
  return (
    <Section title={t.cases.fields}>
      <Table
        rows={fields}
        rowKey={(field) => field}
        columns={[
          { title: t.cases.field, kind: "main", cell: (field) => <code>{field}</code> },
          ...titles.map((title, i) => ({
            title,
            kind: "number" as const,
            cell: (field: string) => shown(byField[i]?.get(field)),
          })),
        ]}
      />
    </Section>
  );
}

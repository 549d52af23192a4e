import { Download, ScrollText } from "lucide-react";
import { Link, useSearchParams } from "wouter";
import { base, query, useApi, usePages } from "../api/client";
import type { Run } from "../api/journal";
import { useSession, type Account, type AgentSummary } from "../api/session";
import { Empty, ErrorNotice, Loaded, More, StatusBadge } from "../components/feedback";
import { Field } from "../components/forms";
import { Page } from "../components/Page";
import { Table } from "../components/Table";
import { t } from "../i18n";
import { cost, dateTime } from "../i18n/format";
import { useWorkflows, workflowAgent } from "../workflows/workflow";
import { filterNames, refreshInterval, runTitle, type RunFilter } from "./runs";
import { SpendCharts } from "./SpendCharts";

export function RunsPage() {
  const { admin } = useSession();
  const [parameters, setParameters] = useSearchParams();
  const filter = Object.fromEntries(filterNames.map((name) => [name, parameters.get(name) ?? ""])) as RunFilter;
  const view = { ...filter, sort: parameters.get("sort") ?? "" };
  const runs = usePages("/runs", view, (last: Run) => ({ before: last.run }), refreshInterval);
  const exports = ["csv", "jsonl"].map((format) => (
    <a
      key={format}
      className="button"
      href={`${base}/export${query({ format, ...view })}`}
      download
      aria-label={t.runs.exportAs(format.toUpperCase())}
    >
      <Download /> {format.toUpperCase()}
    </a>
  ));
  return (
    <Page title={t.nav.runs} text={admin ? t.runs.textForAdmin : t.runs.text} actions={exports}>
      <Filters filter={view} onChange={(changed) => setParameters(query(changed), { replace: true })} />
      <SpendCharts filter={filter} />
      {runs.data && <ErrorNotice error={runs.error} />}
      <Loaded from={runs}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty icon={ScrollText} title={t.runs.none} />
          ) : (
            <RunTable runs={rows} byCost={view.sort === "cost"} />
          )
        }
      </Loaded>
      <More pages={runs} />
    </Page>
  );
}

function RunTable({ runs, byCost }: { runs: Run[]; byCost: boolean }) {
  const { admin } = useSession();
  return (
    <Table
      rows={runs}
      rowKey={(run) => run.run}
      columns={[
        {
          title: t.chat.message,
          kind: "main",
          cell: (run) => (
            <>
              <Link href={`/runs/${run.run}`} className={run.private ? "muted" : undefined}>
                {runTitle(run)}
              </Link>
              <small>{[run.dry_run && t.dryRun, run.agent, admin && run.owner].filter(Boolean).join(" · ")}</small>
            </>
          ),
        },
        {
          title: t.runs.status,
          cell: (run) => <StatusBadge status={run.status} />,
        },
        { title: t.started, minor: true, cell: (run) => dateTime(run.started) },
        { title: t.cost, kind: "number", minor: !byCost, cell: (run) => cost(run.usage.cost_usd) },
      ]}
    />
  );
}

type View = RunFilter & { sort: string };

function Filters({ filter, onChange }: { filter: View; onChange: (filter: View) => void }) {
  const { admin } = useSession();
  const agents = useApi<AgentSummary[]>("/agents?all=true").data ?? [];
  const workflows = useWorkflows().data ?? [];
  const users = useApi<Account[]>(admin ? "/users" : null).data ?? [];
  const bind = (name: keyof View) => ({
    value: filter[name],
    onChange: (event: { target: { value: string } }) => onChange({ ...filter, [name]: event.target.value }),
  });
  const select = (name: keyof RunFilter, label: string, values: string[], labels: Record<string, string> = {}) => (
    <Field label={label}>
      <select {...bind(name)}>
        <option value="">{t.all}</option>
        {[...new Set([...values, filter[name]])].filter(Boolean).map((value) => (
          <option key={value} value={value}>
            {Object.hasOwn(labels, value) ? labels[value] : value}
          </option>
        ))}
      </select>
    </Field>
  );
  return (
    <div className="filters">
      {select("agent", t.agent, [
        ...agents.map(({ name }) => name),
        ...workflows.map(({ name }) => workflowAgent(name)),
      ])}
      {admin && select("owner", t.runs.owner, [...users.map((user) => user.id), "operator"])}
      {select("status", t.runs.status, Object.keys(t.status), t.status)}
      <Field label={t.runTotals.sort}>
        <select {...bind("sort")}>
          <option value="">{t.runTotals.orders.newest}</option>
          <option value="cost">{t.runTotals.orders.cost}</option>
        </select>
      </Field>
      <Field label={t.runs.since}>
        <input type="date" {...bind("since")} />
      </Field>
      <Field label={t.runs.until}>
        <input type="date" {...bind("until")} />
      </Field>
    </div>
  );
}

import { useState } from "react";
import { query, useApi } from "../api/client";
import type { Run, Spend, Usage } from "../api/journal";
import { useSession } from "../api/session";
import { addUsage, cacheShare, noUsage } from "../api/usage";
import { t } from "../i18n";
import { cost, day, percent } from "../i18n/format";
import type { RunFilter } from "./runs";

const dayLength = 86_400_000;
const mostDays = 366;
const shift = (date: string, days: number) => new Date(Date.parse(date) + days * dayLength).toISOString().slice(0, 10);
const dateOr = (text: string, fallback: string) => (/^[12]\d{3}-\d\d-\d\d$/.test(text) && Date.parse(text) ? text : fallback);

/** Usage is booked to the project's local date, which may not be the browser's. */
function localDates(timezone: string): (time?: string) => string {
  const timeZone = timezone.includes("/") || timezone === "UTC" ? timezone : undefined;
  const format = new Intl.DateTimeFormat("sv", { timeZone });
  return (time) => format.format(time ? new Date(time) : undefined);
}

/** The dates that a chart spans: those of the filter, or else the last 30. */
export function chartDays({ since, until }: Pick<RunFilter, "since" | "until">, today: string): string[] {
  const from = dateOr(since, "");
  const to = dateOr(until, from > today ? from : today);
  const span = (Date.parse(to) - Date.parse(from || shift(to, -29))) / dayLength + 1;
  const length = Math.min(Math.max(span, 0), mostDays);
  return Array.from({ length }, (_, i) => shift(to, i + 1 - length));
}

/** The daily totals know no status, so under that filter the charts add up the runs that are listed. */
export function SpendCharts({ filter, runs }: { filter: RunFilter; runs: Run[] }) {
  const { timezone } = useSession().project;
  const dateOf = localDates(timezone);
  const dates = chartDays(filter, dateOf());
  const asked = query({ from: dates[0], to: dates.at(-1), agent: filter.agent, owner: filter.owner, daily: "true" });
  const totals = useApi<Spend[]>(filter.status || dates.length === 0 ? null : `/spend${asked}`, { keepPreviousData: true });
  if (dates.length === 0) return null;
  const rows = filter.status ? runs.map((run) => ({ day: dateOf(run.started), usage: run.usage })) : (totals.data ?? []);
  const days = new Map(dates.map((date) => [date, noUsage]));
  for (const row of rows) {
    const sum = days.get(row.day);
    if (sum) days.set(row.day, addUsage(sum, row.usage));
  }
  return (
    <div className="stack tight">
      <div className="columns">
        <Chart title={t.cost} days={[...days]} measure={(usage) => usage.cost_usd} format={cost} />
        <Chart title={t.runs.cacheShare} days={[...days]} measure={cacheShare} format={percent} top={1} minor />
      </div>
      <p className="muted small">
        {filter.status ? t.runs.chartOfListed : t.runs.chartOfAll} {t.runs.timezone(timezone)}
      </p>
    </div>
  );
}

interface ChartProps {
  title: string;
  days: [string, Usage][];
  measure: (usage: Usage) => number;
  format: (value: number) => string;
  /** The value of a full bar. Without it, the highest day's. */
  top?: number;
  /** Left out on a phone, where it would push the runs out of sight. */
  minor?: boolean;
}

function Chart({ title, days, measure, format, top, minor }: ChartProps) {
  const [pointed, setPointed] = useState<[string, Usage]>();
  const total = days.map(([, usage]) => usage).reduce(addUsage, noUsage);
  const full = top ?? Math.max(...days.map(([, usage]) => measure(usage)));
  const [first, last] = [day(days[0]![0]), day(days.at(-1)![0])];
  const spoken = days.flatMap(([date, usage]) => (measure(usage) > 0 ? `${day(date)}: ${format(measure(usage))}` : []));
  return (
    <figure className={minor ? "card chart minor" : "card chart"}>
      <figcaption>
        <span className="muted small">
          {title} · {pointed ? day(pointed[0]) : `${first} – ${last}`}
        </span>
        <strong>{format(measure(pointed?.[1] ?? total))}</strong>
      </figcaption>
      <span className="axis">{format(full)}</span>
      <div className="bars" role="img" aria-label={[title, ...spoken].join(", ")} onPointerLeave={() => setPointed(undefined)}>
        {days.map(([date, usage]) => (
          <div key={date} onPointerEnter={() => setPointed([date, usage])}>
            <div style={{ height: `${(100 * measure(usage)) / (full || 1)}%` }} />
          </div>
        ))}
      </div>
      <div className="axis">
        <span>{first}</span>
        <span>{last}</span>
      </div>
    </figure>
  );
}

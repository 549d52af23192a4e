import { useState } from "react";
import { query, useApi } from "../api/client";
import type { Usage } from "../api/journal";
import type { Got } from "../api/schema";
import { useSession } from "../api/session";
import { addUsage, cacheShare, noUsage } from "../api/usage";
import { t } from "../i18n";
import { cost, day, month, percent } from "../i18n/format";
import { periods, type Period } from "./periods";
import { refreshInterval, type RunFilter } from "./runs";

type Totals = Got<"/runs/totals">;

/** The project's date, which may not be the browser's. */
function todayIn(timezone: string): string {
  const timeZone = timezone.includes("/") || timezone === "UTC" ? timezone : undefined;
  return new Intl.DateTimeFormat("sv", { timeZone }).format();
}

/** Charts of all runs that the filter selects, also those that the list has not loaded yet. */
export function SpendCharts({ filter }: { filter: RunFilter }) {
  const { timezone } = useSession().project;
  const { data: totals, error } = useApi<Totals>(`/runs/totals${query(filter)}`, {
    keepPreviousData: true,
    refreshInterval,
  });
  if (error) return null; // The list has the same filter, and shows the error.
  const days = periods(filter, totals?.days ?? [], todayIn(timezone));
  if (days.length === 0) return null;
  return (
    <div className="stack tight">
      <div className="columns">
        <Chart title={t.cost} days={days} measure={(usage) => usage.cost_usd} format={cost} />
        <Chart title={t.runs.cacheShare} days={days} measure={cacheShare} format={percent} top={1} minor />
      </div>
      <p className="muted small">
        {totals && t.runTotals.sum(totals.runs, cost(totals.usage.cost_usd))} {unlistedText(totals?.unlisted, filter)}{" "}
        {t.runs.timezone(timezone)}
      </p>
    </div>
  );
}

function unlistedText(unlisted: Totals["unlisted"], { since }: RunFilter) {
  const kinds = { ...t.runTotals.kinds, ...(since && { erased_usd: t.runTotals.erasedOrEarlier }) };
  const parts = (["evals_usd", "knowledge_usd", "erased_usd"] as const).flatMap((kind) =>
    unlisted?.[kind] ? `${kinds[kind]} (${cost(unlisted[kind])})` : [],
  );
  return parts.length > 0 && t.runTotals.unlisted(parts.join(", "));
}

const label = (period: string) => (period.length > 7 ? day(period) : month(`${period}-15`));

interface ChartProps {
  title: string;
  days: Period[];
  measure: (usage: Usage) => number;
  format: (value: number) => string;
  /** The value of a full bar. Without it, the highest day's. */
  top?: number;
  /** Left out on a phone, where it would push the runs out of sight. */
  minor?: boolean;
}

function Chart({ title, days, measure, format, top, minor }: ChartProps) {
  const [pointed, setPointed] = useState<Period>();
  const total = days.map(([, usage]) => usage).reduce(addUsage, noUsage);
  const full = top ?? Math.max(...days.map(([, usage]) => measure(usage)));
  const [first, last] = [label(days[0]![0]), label(days.at(-1)![0])];
  const spoken = days.flatMap(([date, usage]) =>
    measure(usage) > 0 ? `${label(date)}: ${format(measure(usage))}` : [],
  );
  return (
    <figure className={minor ? "card chart minor" : "card chart"}>
      <figcaption>
        <span className="muted small">
          {title} · {pointed ? label(pointed[0]) : `${first} – ${last}`}
        </span>
        <strong>{format(measure(pointed?.[1] ?? total))}</strong>
      </figcaption>
      <span className="axis">{format(full)}</span>
      <div
        className="bars"
        role="img"
        aria-label={[title, ...spoken].join(", ")}
        onPointerLeave={() => setPointed(undefined)}
      >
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

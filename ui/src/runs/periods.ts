import type { Usage } from "../api/journal";
import { addUsage, noUsage } from "../api/usage";
import type { RunFilter } from "./runs";

const dayLength = 86_400_000;
const mostDays = 120;
const shift = (date: string, days: number) => new Date(Date.parse(date) + days * dayLength).toISOString().slice(0, 10);
const dateOr = (text: string, fallback: string) =>
  /^2[01]\d\d-\d\d-\d\d$/.test(text) && Date.parse(text) ? text : fallback;

/** A day such as 2027-01-31, or a month such as 2027-01, with what its runs used. */
export type Period = [string, Usage];

/**
 * The bars of a chart, in which every day with runs is counted. They span the filter's dates, or else
 * at least the last 30 days. Over a long time each is a month.
 */
export function periods(
  filter: Pick<RunFilter, "since" | "until">,
  days: { day: string; usage: Usage }[],
  today: string,
) {
  const since = dateOr(filter.since, "");
  const to = dateOr(filter.until, [since, today, days.at(-1)?.day ?? ""].toSorted().at(-1)!);
  const from = since || [shift(to, -29), days[0]?.day ?? to].toSorted()[0]!;
  const length = Math.max((Date.parse(to) - Date.parse(from)) / dayLength + 1, 0);
  const periodOf = (date: string) => (length > mostDays ? date.slice(0, 7) : date);
  const sums = new Map(Array.from({ length }, (_, i): Period => [periodOf(shift(from, i)), noUsage]));
  for (const { day, usage } of days) {
    const sum = sums.get(periodOf(day));
    if (sum) sums.set(periodOf(day), addUsage(sum, usage));
  }
  return [...sums];
}

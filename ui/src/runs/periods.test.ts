import { expect, test } from "vitest";
import { noUsage } from "../api/usage";
import { periods } from "./periods";

const today = "2027-01-04";
const dates = (since: string, until: string) => periods({ since, until }, [], today).map(([date]) => date);

test("a chart spans no day outside its filter", () => {
  expect(dates("", "")).toHaveLength(30);
  expect(dates("2027-01-03", "")).toEqual(["2027-01-03", today]);
  expect(dates("2027-02-01", "")).toEqual(["2027-02-01"]);
  expect(dates("2027-02-01", today)).toEqual([]);
});

test("a chart counts every run of the list, however old", () => {
  const days = ["2026-07-30", "2026-07-31", today].map((day) => ({ day, usage: { ...noUsage, cost_usd: 1 } }));
  const bars = periods({ since: "", until: "" }, days, today);
  expect(bars.map(([, usage]) => usage.cost_usd)).toEqual([2, 0, 0, 0, 0, 0, 1]);
  expect(bars[0]?.[0]).toBe("2026-07");
});

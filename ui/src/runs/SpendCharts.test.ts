import { expect, test } from "vitest";
import { chartDays } from "./SpendCharts";

test("a chart spans no day outside its filter", () => {
  const today = "2027-01-04";
  expect(chartDays({ since: "", until: "" }, today)).toHaveLength(30);
  expect(chartDays({ since: "2027-01-03", until: "" }, today)).toEqual(["2027-01-03", today]);
  expect(chartDays({ since: "2027-02-01", until: "" }, today)).toEqual(["2027-02-01"]);
  expect(chartDays({ since: "2027-02-01", until: today }, today)).toEqual([]);
});

import { expect, test } from "vitest";
import { dateGroup } from "./dateGroup";

test.for([
  ["2027-01-04T00:01", "Today"],
  ["2027-01-03T23:59", "Yesterday"],
  ["2026-12-28T08:00", "Last 7 days"],
  ["2026-12-27T23:00", "December 2026"],
])("%s is listed under %s", ([time, heading]) => {
  expect(dateGroup(time!, new Date("2027-01-04T00:05"))).toBe(heading);
});

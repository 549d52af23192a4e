import { expect, test } from "vitest";
import { ticksFor } from "./scale";

test("an axis has round values, zero among them", () => {
  expect(ticksFor([120, 3800])).toEqual([0, 1000, 2000, 3000, 4000]);
  expect(ticksFor([-0.3, 0.1])).toEqual([-0.3, -0.2, -0.1, 0, 0.1]);
  expect(ticksFor([])).toEqual([0, 1]);
});

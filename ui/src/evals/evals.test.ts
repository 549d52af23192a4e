import { expect, test } from "vitest";
import { score } from "./evals";

test("a result of only errors has no score, and one of only failures has 0%", () => {
  const nothing = { passed: 0, failed: 0, score: 0, low: 0, high: 1 };
  expect(score(nothing)).toBe("No score");
  expect(score({ ...nothing, failed: 3 })).toBe("0%");
});

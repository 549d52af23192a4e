import { expect, test, vi } from "vitest";
import { parseNumber } from "../api/json";
import { forReader } from "./values";

vi.mock(".", () => ({ locale: "de-DE" }));

test("amounts and dates are in the reader's format, and no digit or ID changes", () => {
  expect(forReader("amount", 389.5)).toBe("389,50");
  expect(forReader("amount", 1250, [1250, 389.5])).toBe("1.250,00");
  expect(forReader("total", "1250.125")).toBe("1.250,125");
  expect(forReader("rate", parseNumber("9007199254740993.10"))).toBe("9.007.199.254.740.993,10");
  expect(forReader("due", "2026-06-01")).toBe("01.06.2026");
  expect(forReader("from", "2026-06-01T10:00")).toBe("01.06.2026, 10:00");
  for (const kept of [2026, "1.10", "007.50", "2026-02-30", "2026-13-01", "R-2026-0142"]) {
    expect(forReader("number", kept)).toBe(String(kept));
  }
});

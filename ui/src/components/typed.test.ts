import { expect, test } from "vitest";
import { readDate, readMoment, readNumber } from "./typed";

test.for([
  ["12,50", "12.50"],
  ["12.50", "12.50"],
  ["1.250,00", "1250.00"],
  ["1,250.00", "1250.00"],
  ["1 250,5", "1250.5"],
  ["1'250.50", "1250.50"],
  ["1.250.000", "1250000"],
  ["0,125", "0.125"],
  ["1250,125", "1250.125"],
  [" −12,- ", "-12"],
  [",5", "0.5"],
  ["007", "7"],
  ["1e-7", "1e-7"],
  ["9007199254740993", "9007199254740993"],
] as const)("%s is %s in any language", ([typed, meant]) => {
  for (const mark of [",", ".", ""]) expect(readNumber("Amount", typed, mark)).toBe(meant);
});

test("three digits after one mark are decimals where that is certain, and otherwise refused", () => {
  expect([readNumber("Amount", "1,250", ","), readNumber("Amount", "1.250", ".")]).toEqual(["1.250", "1.250"]);
  expect(() => readNumber("Amount", "1.250", ",")).toThrow("1250");
  expect(() => readNumber("Amount", "1,250", ".")).toThrow("1250");
  expect(() => readNumber("Amount", "1.250", "")).toThrow("1250");
});

test.for(["-", ",", "12,50,1", "1.25,00", "1.250.00", "12 50", "12 €", "1k", "0x10", "e5", "--1"])(
  "%s is no number",
  (typed) => {
    expect(() => readNumber("Amount", typed, ",")).toThrow(/^Amount/);
  },
);

test("a date is read day first, or as ISO", () => {
  for (const typed of ["3.4.2027", "03.04.2027", " 3. 4. 2027", "2027-04-03"])
    expect(readDate("Due", typed)).toBe("2027-04-03");
  expect(readMoment("Due", "3.4.2027, 9:30 Uhr")).toMatch(/^2027-04-03T09:30:00[+-]/);
});

test.for(["3/4/2027", "3.4.27", "31.2.2027", "1.13.2027", "3.4.", "tomorrow"])("%s is no date", (typed) => {
  expect(() => readDate("Due", typed)).toThrow(/^Due/);
  expect(() => readMoment("Due", `${typed} 09:30`)).toThrow(/^Due/);
});

test.for(["3.4.2027", "3.4.2027 24:00", "3.4.2027 9:60"])("%s is no time", (typed) => {
  expect(() => readMoment("Due", typed)).toThrow(/^Due/);
});

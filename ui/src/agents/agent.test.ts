import { expect, test } from "vitest";
import { switchedOn, type FamilySwitch } from "./agent";

const integrations = (on: string[], all = ["billing", "crm", "mail"]): FamilySwitch => ({
  name: "integrations",
  list: true,
  on: on.length > 0,
  options: all.map((name) => ({ name, on: on.includes(name) })),
});

test("switching a family on grants no more than it had", () => {
  expect(switchedOn(integrations(["billing"]), undefined)).toEqual(["billing"]);
  expect(switchedOn(integrations(["billing", "crm"]), ["crm"])).toEqual(["crm"]);
  expect(switchedOn(integrations([]), undefined)).toEqual([]);
  expect(switchedOn(integrations([], ["mail"]), undefined)).toEqual(["mail"]);
});

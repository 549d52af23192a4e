import { expect, test } from "vitest";
import { messageText } from "./workflow";

test.for([
  ["workflow:dunning", "dunning {}", "dunning"],
  ["workflow:dunning", 'dunning {"customer":"Meyer","at":"09:30"}', "dunning (customer: Meyer, at: 09:30)"],
  ["workflow:dunning", 'dunning {"customer":"Mey…', "dunning (customer: Mey…)"],
  ["workflow:dunning", 'dunning {"days":3,"customer":""}', "dunning (days: 3)"],
  ["office", 'Explain {"a":1}', 'Explain {"a":1}'],
] as const)("%s: %s reads as %s", ([agent, message, shown]) => {
  expect(messageText(agent, message)).toBe(shown);
});

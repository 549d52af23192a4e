import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { ActionView } from "./ActionView";

test("a field's reason is worded by the page", () => {
  const reason = { code: "answer_diverted", params: { to: "b@example.com", from: "a@example.com" } };
  const action = { fields: [{ name: "Warning", value: "The server's words", reason }] };
  expect(renderToStaticMarkup(<ActionView action={action} input={{}} />)).toContain("goes to b@example.com");
});

test("a mark that would reverse an address is spelled out, in an action and in bare arguments", () => {
  const value = "\u202eelpmaxe.reyem@ofni";
  for (const action of [{ fields: [{ name: "To", value }] }, { body: value }, undefined]) {
    expect(renderToStaticMarkup(<ActionView action={action} input={{ to: value }} />)).toContain(
      "[U+202E]elpmaxe.reyem@ofni",
    );
  }
});

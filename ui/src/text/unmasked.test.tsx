import { readFileSync } from "node:fs";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Code } from "../components/Code";
import { Notice } from "../components/feedback";
import { unmasked } from "../components/text";
import { Value } from "../components/Value";
import { Markdown } from "../markdown/Markdown";
import { ActionView } from "../requests/ActionView";

const cases = JSON.parse(readFileSync("../internal/invisible/testdata/cases.json", "utf8")) as {
  name: string;
  text: string;
  revealed: number;
}[];

test.for(cases)("$name", ({ text, revealed }) => {
  expect(unmasked(text).split("[U+").length - 1).toBe(revealed);
  if (revealed === 0) expect(unmasked(text)).toBe(text);
});

test("whatever the app shows has its invisible characters spelled out", () => {
  const text = "a\u{e0043}\u200bb";
  const shown = [
    <Markdown text={text} />,
    <Code text={text} />,
    <Value value={{ [text]: { a: { b: { c: [text] } } } }} />,
    <Notice tone="info" details={[text]} children={text} />,
    <ActionView action={{ fields: [{ name: text, value: text }], body: text }} input={{}} />,
  ];
  for (const html of shown.map((element) => renderToStaticMarkup(element))) {
    expect(html).toContain("a[U+E0043][U+200B]b");
    expect(html).not.toMatch(/[\u{e0043}\u200b]/u);
  }
});

import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Transcript } from "../chat/transcript";
import { TranscriptContext } from "../chat/useTranscript";
import { Markdown } from "./Markdown";

function html(text: string): string {
  const transcript = new Transcript();
  for (const n of [1, 2]) transcript.sources.set(n, { n, title: "Handbook" });
  const rendered = renderToStaticMarkup(
    <TranscriptContext value={transcript}>
      <Markdown text={text} />
    </TranscriptContext>,
  );
  return rendered.replace(/^<div[^>]*>|<\/div>$/g, "").replace(/<button[^>]*class="citation"[^>]*>(\d+)<\/button>/g, "{$1}");
}

test.for([
  ["See [1], [2][1] and [1, 9; 2].", "<p>See {1}, {2}{1} and {1}[9]{2}.</p>"],
  ["Not [9], nor `a[1]`.", "<p>Not [9], nor <code>a[1]</code>.</p>"],
  ["Cited [1].\n\n[1]: elsewhere.example", "<p>Cited {1}.</p><p>{1}: elsewhere.example</p>"],
  ["[a](javascript:alert(1)) [b](/api/v1/export) [c](data:text/html,x)", "<p>a b c</p>"],
  ["<script>alert(1)</script>", '<p class="verbatim">&lt;script&gt;alert(1)&lt;/script&gt;</p>'],
  ["From 3~4 to 5~6, ~~not~~ 2 * 3 * 4", "<p>From 3~4 to 5~6, <del>not</del> 2 * 3 * 4</p>"],
  ["One\ntwo", "<p>One<br/>two</p>"],
  ["3. third\n4. fourth", '<ol start="3"><li>third</li><li>fourth</li></ol>'],
  ["- [x] done", "<ul><li>☑ done</li></ul>"],
])("%j", ([text, expected]) => {
  expect(html(text!)).toBe(expected);
});

test("a link opens in a new tab, and tells the other site nothing", () => {
  expect(html("[site](https://example.com/a)")).toMatch(
    /href="https:\/\/example.com\/a".*target="_blank" rel="noopener noreferrer"/,
  );
});

test("text that is nested too deeply to parse is shown as it is", () => {
  expect(html("> ".repeat(10_000) + "deep")).toMatch(/^<p class="verbatim">(&gt; ){10000}deep<\/p>$/);
});

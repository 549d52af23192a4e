import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Transcript } from "../chat/transcript";
import { TranscriptContext } from "../chat/useTranscript";
import { Excerpt, Markdown } from "./Markdown";

function html(text: string): string {
  const transcript = new Transcript();
  for (const n of [1, 2]) transcript.sources.set(n, { n, title: "Handbook" });
  const rendered = renderToStaticMarkup(
    <TranscriptContext value={transcript}>
      <Markdown text={text} />
    </TranscriptContext>,
  );
  return rendered
    .replace(/^<div[^>]*>|<\/div>$/g, "")
    .replace(/<button[^>]*class="citation"[^>]*>(\d+)<\/button>/g, "{$1}");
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
  ["Both [1-2], not [1-3] or [2020-2024].", "<p>Both {1}{2}, not [1-3] or [2020-2024].</p>"],
  ["**3*4*5** is *not* 2**3**4", "<p><strong>3*4*5</strong> is <em>not</em> 2**3**4</p>"],
  [String.raw`1\. \*not\* snake\_case\_name`, "<p>1. *not* snake_case_name</p>"],
  [String.raw`**\\server\share**`, String.raw`<p><strong>\\server\share</strong></p>`],
  ["C:\\temp\\\nnext", "<p>C:\\temp\\<br/>next</p>"],
  ["2. a\n7. b", '<ol start="2"><li value="2">a</li><li value="7">b</li></ol>'],
  ["- [x] done", "<ul><li>☑ done</li></ul>"],
])("%j", ([text, expected]) => {
  expect(html(text!)).toBe(expected);
});

test.for([
  "40*40*90 and 3*4*5",
  "(2+3)*(4+5)*2, a*b*c",
  String.raw`\\server\share\$data`,
  String.raw`C:\_old\*.txt and D:\a\.git\#1`,
  String.raw`\d+\.\d+ and a\\b`,
  "__init__.py",
  "rates[3](0.5)",
])("%s stays as written", (text) => {
  expect(html(text)).toBe(`<p>${text}</p>`);
});

test("a citation's cell stays as written", () => {
  expect(renderToStaticMarkup(<Excerpt text={"| Size |\n|--|\n| 40*40*90 |"} />)).toContain(">40*40*90<");
});

test("a row keeps the cells that its header lacks, and a short cell does not break", () => {
  expect(html("| a |\n|---|\n| RE-2027-0042 | 389.50 |")).toContain(
    '<td class="short">RE-2027-0042</td><td class="short">389.50</td>',
  );
});

test("code is highlighted, and stays text", () => {
  expect(html("```sql\nSELECT '<b>'\n```")).toContain(
    '<span class="hljs-keyword">SELECT</span> <span class="hljs-string">&#x27;&lt;b&gt;&#x27;</span>',
  );
});

test("a link opens in a new tab, and tells the other site nothing", () => {
  expect(html("[site](https://example.com/a)")).toMatch(
    /href="https:\/\/example.com\/a".*target="_blank" rel="noopener noreferrer"/,
  );
});

test("text that is nested too deeply to parse is shown as it is", () => {
  expect(html("> ".repeat(10_000) + "deep")).toMatch(/^<p class="verbatim">(&gt; ){10000}deep<\/p>$/);
});

// Markdown as werk reads it. Where the standard would drop a character of a number, a path or a table, the text stays.
import { Lexer, Tokenizer, type Token, type Tokens } from "marked";

export function lex(text: string): Token[] {
  try {
    return Lexer.lex(text, { gfm: true, breaks: true, tokenizer: new Literal() });
  } catch {
    return [{ type: "html", block: true, raw: text }]; // nested too deeply to parse, so shown as it is
  }
}

class Literal extends Tokenizer {
  // A line such as "[1]: https://…" would vanish, and turn each citation [1] into a link of the model's choosing.
  override def() {
    return undefined;
  }

  // Stars inside a word or a formula multiply, as in 40*40*90, and __init__ is a name.
  override emStrong(source: string, masked: string, previous = ""): Tokens.Em | Tokens.Strong | undefined {
    const multiplies = /[\p{Script=Latin}\d)²³%€]/u.test(previous) && /^\*+[\p{Script=Latin}\d(]/u.test(source);
    const literal = (multiplies ? /^\*+/ : /^__\w+__/).exec(source)?.[0];
    if (!literal) return super.emStrong(source, masked, previous);
    // The lexer takes any token from here. All of the marks go into it, or the rest would begin an emphasis.
    return { type: "escape", raw: literal, text: literal } as unknown as Tokens.Em;
  }

  // A path keeps its backslashes and stars: \\server\share, C:\_old\*.txt.
  override escape(source: string): Tokens.Escape | undefined {
    const path = /^\\\\[^\s`]*?(?=\*{0,3}(?:[\s`]|$))/.exec(source)?.[0];
    if (path) return { type: "escape", raw: path, text: path };
    return super.escape(source);
  }

  // A row with more cells than the header would lose them, so the header grows.
  override table(source: string): Tokens.Table | undefined {
    const table = super.table(source);
    if (!table) return undefined;
    const [header = "", rule = "", ...rows] = table.raw.split("\n");
    const missing = rows.reduce((most, row) => Math.max(most, cellCount(row)), 0) - table.header.length;
    if (missing <= 0) return table;
    const widen = (row: string, cell: string) => `${row.replace(/\|\s*$/, "")}|${`${cell}|`.repeat(missing)}`;
    const wider = super.table([widen(header, " "), widen(rule, "-"), ...rows].join("\n"));
    return wider && { ...wider, raw: table.raw };
  }
}

const cellCount = (row: string) =>
  row
    .trim()
    .replace(/^\||\|$/g, "")
    .split(/(?<!\\)\|/).length;

/** What an escape shows. Its backslash goes only where it keeps Markdown from reading the character, and not in a path. */
export function escaped({ raw, text }: Tokens.Escape, before: string): string {
  if (!raw.startsWith("\\")) return raw;
  const inPath = /(?:\b[A-Za-z]:|[^\s\\]*\\[^\s*_]\S*|\b[A-Za-z]:\\\S*)$/.test(before.slice(-200));
  const afterNumber = text === "." && /\d$/.test(before);
  return !inPath && (afterNumber || "*_`|[]()#<>~$+-!".includes(text)) ? text : raw;
}

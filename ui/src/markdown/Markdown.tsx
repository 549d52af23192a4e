import { Image } from "lucide-react";
import { Lexer, Tokenizer, type MarkedToken, type Token, type Tokens } from "marked";
import { Fragment, memo, useMemo, type ReactNode } from "react";
import { Transcript } from "../chat/transcript";
import { TranscriptContext } from "../chat/useTranscript";
import { Code } from "../components/Code";
import { ExternalLink } from "../components/ExternalLink";
import { t } from "../i18n";
import { Cited } from "./citations";

/**
 * Renders Markdown as React elements, never as HTML: tags stay text, and an
 * image is a link, so that a reply cannot make the browser fetch anything.
 */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const blocks = useMemo(() => lex(text), [text]);
  return (
    <div className="markdown">
      {blocks.map((token, i) => (
        <Block key={i} token={token} />
      ))}
    </div>
  );
});

function lex(text: string): Token[] {
  try {
    return Lexer.lex(text, { gfm: true, breaks: true, tokenizer: new WithoutDefinitions() });
  } catch {
    return [{ type: "html", block: true, raw: text }]; // nested too deeply to parse, so shown as it is
  }
}

const noSources = new Transcript();

/** Markdown from outside the conversation, where a [1] is the document's own and cites nothing of ours. */
export function Excerpt({ text }: { text: string }) {
  return (
    <TranscriptContext value={noSources}>
      <div className="excerpt">
        <Markdown text={text} />
      </div>
    </TranscriptContext>
  );
}

// A line such as "[1]: https://…" would vanish, and turn each citation [1] into a link of the model's choosing.
class WithoutDefinitions extends Tokenizer {
  override def() {
    return undefined;
  }
}

// While a reply streams, only its last block changes.
const Block = memo(
  ({ token }: { token: Token }) => render(token as MarkedToken),
  (before, after) => before.token.raw === after.token.raw,
);

function all(tokens: Token[]): ReactNode {
  return tokens.map((token, i) => <Fragment key={i}>{render(token as MarkedToken)}</Fragment>);
}

function render(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return token.depth <= 2 ? <h2>{all(token.tokens)}</h2> : <h3>{all(token.tokens)}</h3>;
    case "blockquote":
      return <blockquote>{all(token.tokens)}</blockquote>;
    case "code":
      return <Code text={token.text} label={token.lang} />;
    case "hr":
      return <hr />;
    case "br":
      return <br />;
    case "list":
      return token.ordered ? <ol start={token.start || undefined}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case "list_item":
      return <li>{all(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return <Table table={token} />;
    case "strong":
      return <strong>{all(token.tokens)}</strong>;
    case "em":
      return <em>{all(token.tokens)}</em>;
    case "del":
      // A single tilde means "about", as in ~5 or 3~4.
      return token.raw.startsWith("~~") ? <del>{all(token.tokens)}</del> : <>~{all(token.tokens)}~</>;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return <ExternalLink href={decodeEntities(token.href)}>{all(token.tokens)}</ExternalLink>;
    case "image":
      return (
        <ExternalLink href={decodeEntities(token.href)}>
          <Image /> {t.chat.openImage(token.text, URL.canParse(token.href) ? new URL(token.href).host : "")}
        </ExternalLink>
      );
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? all(token.tokens) : <Cited text={decodeEntities(token.text)} />;
    case "html":
      if (/^<br\s*\/?>$/i.test(token.raw)) return <br />; // the only way to break a line in a table
      return token.block ? <p className="verbatim">{token.raw.trimEnd()}</p> : token.raw;
  }
}

function Table({ table }: { table: Tokens.Table }) {
  const cells = (row: Tokens.TableCell[], Cell: "th" | "td") =>
    row.map((cell, i) => (
      <Cell key={i} className={cell.align ?? undefined}>
        {all(cell.tokens)}
      </Cell>
    ));
  return (
    <div className="table-frame" tabIndex={0}>
      <table>
        <thead>
          <tr>{cells(table.header, "th")}</tr>
        </thead>
        <tbody>
          {table.rows.map((row, i) => (
            <tr key={i}>{cells(row, "td")}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function decodeEntities(text: string): string {
  return text.replace(/&#?\w+;/g, (entity) => new DOMParser().parseFromString(`<p>${entity}`, "text/html").body.textContent);
}

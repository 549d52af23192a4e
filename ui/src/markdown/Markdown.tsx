import { Image } from "lucide-react";
import type { MarkedToken, Token, Tokens } from "marked";
import { createContext, Fragment, memo, use, useMemo, type ReactNode } from "react";
import type { StoredFile } from "../api/journal";
import { Transcript } from "../chat/transcript";
import { TranscriptContext } from "../chat/useTranscript";
import { Code } from "../components/Code";
import { ExternalLink } from "../components/ExternalLink";
import { fileAddress } from "../components/FileLink";
import { t } from "../i18n";
import { Cited } from "./citations";
import { escaped, lex } from "./lex";

/** Finds the file that a link's path means. */
type FileAt = (path: string) => StoredFile | undefined;

const LinkedFiles = createContext<FileAt | undefined>(undefined);

/**
 * Renders Markdown as React elements, never as HTML: tags stay text, and an
 * image is a link, so that a reply cannot make the browser fetch anything.
 */
export const Markdown = memo(function Markdown({ text, fileAt }: { text: string; fileAt?: FileAt }) {
  const blocks = useMemo(() => lex(text), [text]);
  return (
    <div className="markdown">
      <LinkedFiles value={fileAt}>
        {blocks.map((token, i) => (
          <Block key={i} token={token} />
        ))}
      </LinkedFiles>
    </div>
  );
});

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

// While a reply streams, only its last block changes.
const Block = memo(
  ({ token }: { token: Token }) => render(token as MarkedToken),
  (before, after) => before.token.raw === after.token.raw,
);

function all(tokens: Token[]): ReactNode {
  let before = "";
  return tokens.map((token, i) => {
    const shown = token.type === "escape" ? escaped(token as Tokens.Escape, before) : render(token as MarkedToken);
    before = before.slice(-200) + token.raw;
    return <Fragment key={i}>{shown}</Fragment>;
  });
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
      return <Code text={token.text} language={token.lang} />;
    case "hr":
      return <hr />;
    case "br":
      // A backslash at the end of a line ends a path or continues a command.
      return (
        <>
          {token.raw.startsWith("\\") && "\\"}
          <br />
        </>
      );
    case "list":
      return token.ordered ? <NumberedList list={token} /> : <ul>{all(token.items)}</ul>;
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
    case "image":
      return <Link token={token} />;
    case "escape":
      return token.raw;
    case "text":
      return token.tokens ? all(token.tokens) : <Cited text={decodeEntities(token.text)} />;
    case "html":
      if (/^<br\s*\/?>$/i.test(token.raw)) return <br />; // the only way to break a line in a table
      return token.block ? <p className="verbatim">{token.raw.trimEnd()}</p> : token.raw;
  }
}

/** Each item keeps the number that it was given. Only a list that says 1 throughout is counted up. */
function NumberedList({ list: { items } }: { list: Tokens.List }) {
  const numbers = items.map((item) => parseInt(item.raw));
  const start = numbers[0] ?? 1;
  const counted = numbers.every((n) => n === 1) || numbers.every((n, i) => n === start + i);
  return (
    <ol start={start}>
      {items.map((item, i) => (
        <li key={i} value={counted ? undefined : numbers[i]}>
          {all(item.tokens)}
        </li>
      ))}
    </ol>
  );
}

function Link({ token }: { token: Tokens.Link | Tokens.Image }) {
  const href = decodeEntities(token.href);
  const fileAt = use(LinkedFiles);
  const file = fileAt?.(href) ?? fileAt?.(href.replaceAll("%20", " "));
  if (file) {
    return (
      <a href={fileAddress(file)} download={file.name}>
        {token.text ? all(token.tokens) : file.name}
      </a>
    );
  }
  if (!URL.canParse(href) && !href.startsWith("/")) return <Cited text={token.raw} />; // such as rates[2](0.5)
  if (token.type === "link") return <ExternalLink href={href}>{all(token.tokens)}</ExternalLink>;
  return (
    <ExternalLink href={href}>
      <Image /> {t.chat.openImage(token.text, URL.canParse(href) ? new URL(href).host : "")}
    </ExternalLink>
  );
}

/** A cell up to this long, such as an invoice number or an amount, is never broken over lines. */
const shortCell = 24;

function Table({ table }: { table: Tokens.Table }) {
  const cells = (row: Tokens.TableCell[], Cell: "th" | "td") =>
    row.map((cell, i) => (
      <Cell key={i} className={`${cell.align ?? ""} ${cell.text.length > shortCell ? "long" : "short"}`.trim()}>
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
  return text.replace(
    /&#?\w+;/g,
    (entity) => new DOMParser().parseFromString(`<p>${entity}`, "text/html").body.textContent,
  );
}

import { createElement, Fragment, useMemo, type ReactNode } from "react";
import { unmasked } from "../components/text";

const keptTags = new Set("p br hr strong em code pre blockquote ul ol li table thead tbody tr th td".split(" "));

/** Builds our own elements from a parsed node. No attribute is taken over, and a link shows where it leads. */
function rebuilt(node: Node): ReactNode {
  if (!(node instanceof Element)) return node instanceof Text ? unmasked(node.data) : null;
  const tag = node.localName;
  const children = [...node.childNodes].map(rebuilt);
  const target = node.getAttribute("href");
  if (target && target !== node.textContent) children.push(" ", <small>{`‹${target}›`}</small>);
  if (/^h\d$/.test(tag)) return <p>{createElement("strong", null, ...children)}</p>;
  const start = tag === "ol" ? { start: (node as HTMLOListElement).start } : null;
  return keptTags.has(tag) ? createElement(tag, start, ...children) : createElement(Fragment, null, ...children);
}

/** A mail's HTML part as its recipient will see it. The parser's document runs no script and loads nothing. */
export function MailBody({ html }: { html: string }) {
  const content = useMemo(() => rebuilt(new DOMParser().parseFromString(html, "text/html").body), [html]);
  return <div className="action-body markdown mail-body">{content}</div>;
}

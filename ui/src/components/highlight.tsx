import bash from "highlight.js/lib/languages/bash";
import go from "highlight.js/lib/languages/go";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";
import type { ReactNode } from "react";

type Highlighter = ReturnType<typeof createLowlight>;
type Piece = ReturnType<Highlighter["highlight"]>["children"][number];

/** Longer code stays plain, since it is highlighted again with each piece that streams in. */
const mostCharacters = 10_000;

let highlighter: Highlighter | undefined;

/** Code as coloured elements. In a language that is not known, it stays plain. */
export function highlighted(code: string, language: string | undefined): ReactNode {
  if (!language || code.length > mostCharacters) return code;
  if (!highlighter) {
    highlighter = createLowlight({ bash, go, javascript, json, python, sql, typescript, xml, yaml });
    highlighter.registerAlias({ bash: "shell", javascript: "node" });
  }
  return highlighter.registered(language) ? highlighter.highlight(language, code).children.map(element) : code;
}

function element(piece: Piece, key: number): ReactNode {
  if (piece.type === "text") return piece.value;
  if (piece.type !== "element") return null;
  return (
    <span key={key} className={(piece.properties.className as string[]).join(" ")}>
      {piece.children.map(element)}
    </span>
  );
}

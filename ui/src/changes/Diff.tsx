import { useState } from "react";
import { t } from "../i18n";

const linesAtFirst = 400;

const kinds: Partial<Record<string, string>> = { "+": "success", "-": "danger", "@": "muted", "\\": "muted" };

/** Shows a patch in git's form, file by file. */
export function Diff({ text }: { text: string }) {
  return text
    .split(/^diff --git /m)
    .slice(1)
    .map((part) => <FileDiff key={part.slice(0, part.indexOf("\n"))} part={part} />);
}

function FileDiff({ part }: { part: string }) {
  const [whole, setWhole] = useState(false);
  const [, from = "", to = ""] = /^a\/(.*) b\/(.*)/.exec(part) ?? [];
  const start = part.search(/^@@/m);
  const header = start < 0 ? part : part.slice(0, start);
  const lines = start < 0 ? [] : part.slice(start).trimEnd().split("\n");
  return (
    <div className="code diff">
      <div className="code-label">{titleOf(header, from, to)}</div>
      {lines.length > 0 && (
        <pre tabIndex={0}>
          {lines.slice(0, whole ? undefined : linesAtFirst).map((line, i) => (
            <span key={i} className={kinds[line.charAt(0)]}>
              {line + "\n"}
            </span>
          ))}
        </pre>
      )}
      {!whole && lines.length > linesAtFirst && (
        <button type="button" className="more" onClick={() => setWhole(true)}>
          {t.showAll}
        </button>
      )}
    </div>
  );
}

function titleOf(header: string, from: string, to: string) {
  if (from !== to) return t.changes.renamed(from, to);
  if (header.includes("\nnew file")) return t.changes.created(to);
  return header.includes("\ndeleted file") ? t.changes.deleted(to) : to;
}

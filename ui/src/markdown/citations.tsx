import { SquareArrowOutUpRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import { at, base } from "../api/client";
import type { Source } from "../api/journal";
import { useShownTranscript } from "../chat/useTranscript";
import { Dialog } from "../components/Dialog";
import { ExternalLink } from "../components/ExternalLink";
import { t } from "../i18n";
import { Excerpt } from "./Markdown";

const citation = /(\[\d+(?:\s*[,;]\s*\d+)*\])/;

/** Text whose [N] open the passage that they cite. A number that nothing retrieved has stays plain text. */
export function Cited({ text }: { text: string }) {
  const { sources } = useShownTranscript();
  return text.split(citation).map((piece, i) => {
    const numbers = i % 2 === 1 ? (piece.match(/\d+/g) ?? []).map(Number) : [];
    if (!numbers.some((n) => sources.has(n))) return piece;
    return numbers.map((n, j) => {
      const source = sources.get(n);
      if (!source) return `[${n}]`;
      return (
        <Opens key={`${i}.${j}`} source={source} className="citation" label={t.sources.label(n, source.title)}>
          {n}
        </Opens>
      );
    });
  });
}

export function SourceList({ sources }: { sources: Source[] }) {
  return (
    <div className="chips" role="group" aria-label={t.sources.title}>
      {sources.map((source) => (
        <Opens key={source.n} source={source} className="chip">
          <span className="citation">{source.n}</span>
          <span className="truncate">
            {source.title} <small>{source.location}</small>
          </span>
        </Opens>
      ))}
    </div>
  );
}

function Opens({
  source,
  className,
  label,
  children,
}: {
  source: Source;
  className: string;
  label?: string;
  children: ReactNode;
}) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        className={className}
        aria-label={label}
        title={source.title}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        {children}
      </button>
      {open && <Passage source={source} onClose={() => setOpen(false)} />}
    </>
  );
}

function Passage({ source, onClose }: { source: Source; onClose: () => void }) {
  const thread = useShownTranscript().events[0]?.thread ?? "";
  const address = source.url ?? (source.document && location.origin + base + at`/threads/${thread}/sources/${String(source.n)}`);
  const original = address && address + (source.page ? `#page=${source.page}` : "");
  return (
    <Dialog title={source.title} onClose={onClose} wide>
      <div className="stack">
        <p className="muted small">{[t.sources.number(source.n), source.location, source.url].filter(Boolean).join(" · ")}</p>
        {source.text && (
          <blockquote className="passage" tabIndex={0}>
            <Excerpt text={source.text} />
          </blockquote>
        )}
        {original && (
          <div className="actions">
            <ExternalLink href={original} className="button">
              <SquareArrowOutUpRight /> {source.page ? t.sources.openAtPage(source.page) : t.sources.open}
            </ExternalLink>
          </div>
        )}
      </div>
    </Dialog>
  );
}

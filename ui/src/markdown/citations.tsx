import { createContext, Fragment, use, type ReactNode } from "react";
import type { Source } from "../api/journal";
import { useShownTranscript } from "../chat/useTranscript";
import { t } from "../i18n";

/** Opens a source's passage. */
export const OpenSource = createContext<(source: Source) => void>(() => {});

const citation = /(\[\d+(?:\s*[,;–-]\s*\d+)*\])/;

/** The numbers in [1, 3-5]. A range counts only if each of its numbers is a source, so that [2020-2024] stays text. */
function numbersIn(piece: string, sources: Map<number, Source>): number[] {
  const numbers: number[] = [];
  for (const part of piece.slice(1, -1).split(/[,;]/)) {
    const [from = 0, to, further] = part.split(/[–-]/).map(Number);
    if (to === undefined) {
      numbers.push(from);
      continue;
    }
    if (further !== undefined || to <= from) return [];
    for (let n = from; n <= to; n++) {
      if (!sources.has(n)) return [];
      numbers.push(n);
    }
  }
  return numbers;
}

/** Text whose [N] open the passage that they cite. A number that nothing retrieved has stays plain text. */
export function Cited({ text }: { text: string }) {
  const { sources } = useShownTranscript();
  return text.split(citation).map((piece, i) => {
    const numbers = i % 2 === 1 ? numbersIn(piece, sources) : [];
    if (!numbers.some((n) => sources.has(n))) return <Fragment key={i}>{piece}</Fragment>;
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
  const open = use(OpenSource);
  return (
    <button
      type="button"
      className={className}
      aria-label={label}
      title={source.title}
      aria-haspopup="dialog"
      onClick={() => open(source)}
    >
      {children}
    </button>
  );
}

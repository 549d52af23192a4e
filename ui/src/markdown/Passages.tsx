import { SquareArrowOutUpRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import { at, base } from "../api/client";
import type { Source } from "../api/journal";
import { useShownTranscript } from "../chat/useTranscript";
import { RestOfResult, useWholeOutcome } from "../chat/wholeOutcome";
import { Dialog } from "../components/Dialog";
import { ExternalLink } from "../components/ExternalLink";
import { t } from "../i18n";
import { OpenSource } from "./citations";
import { Excerpt } from "./Markdown";

/** Shows the passage of the citation that was clicked inside it. It stays open while the text around that citation changes. */
export function Passages({ children }: { children: ReactNode }) {
  const [source, setSource] = useState<Source>();
  return (
    <OpenSource value={setSource}>
      {children}
      {source && <Passage source={source} onClose={() => setSource(undefined)} />}
    </OpenSource>
  );
}

function Passage({ source, onClose }: { source: Source; onClose: () => void }) {
  const { events, shortenedIn } = useShownTranscript();
  const thread = events[0]?.thread ?? "";
  const whole = useWholeOutcome(shortenedIn.get(source.n));
  const { text } = whole.outcome?.sources?.find(({ n }) => n === source.n) ?? source;
  const address =
    source.url ?? (source.document && location.origin + base + at`/threads/${thread}/sources/${String(source.n)}`);
  const original = address && address + (source.page ? `#page=${source.page}` : "");
  return (
    <Dialog title={source.title} onClose={onClose} wide>
      <div className="stack">
        <p className="muted small">
          {[t.sources.number(source.n), source.location, source.url].filter(Boolean).join(" · ")}
        </p>
        {text && (
          <blockquote className="passage" tabIndex={0}>
            <Excerpt text={text} />
          </blockquote>
        )}
        <RestOfResult whole={whole} />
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

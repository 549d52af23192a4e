import { Download, FileText } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { base, useApi } from "../api/client";
import type { Got, Item } from "../api/schema";
import { Loaded } from "../components/feedback";
import { t } from "../i18n";
import { Markdown } from "../markdown/Markdown";
import type { Place, RequestFile } from "./rows";
import { Technical } from "./Technical";

type FileText = Got<"/requests/{id}/files/{n}/text">;

/** One of a request's files, and perhaps a passage in it. */
export interface Spot extends Pick<Place, "part" | "passage"> {
  file: number;
}

interface Props {
  files: RequestFile[];
  spot: Spot;
  onShow: (spot: Spot) => void;
}

/** A request's files. The server draws their pages, so nothing in a stranger's file runs in the browser. */
export function Documents({ files, spot, onShow }: Props) {
  const file = files[spot.file] ?? files[0]!;
  const loaded = useApi<FileText>(`${file.url.slice(file.url.indexOf(base) + base.length)}/text`, {
    revalidateOnFocus: false,
  });
  const [asText, setAsText] = useState(false);
  return (
    <section className="documents" aria-label={t.evidence.documents} tabIndex={0}>
      <div className="chips">
        {files.map(({ name }, i) => (
          <button
            key={i}
            type="button"
            className="chip"
            aria-pressed={files[i] === file}
            onClick={() => onShow({ file: i })}
          >
            <FileText /> <span className="truncate">{name}</span>
          </button>
        ))}
        <span className="spacer" />
        {loaded.data?.drawable && (
          <button type="button" className="link small" onClick={() => setAsText(!asText)}>
            {asText ? t.evidence.showPages : t.calls.showReadable}
          </button>
        )}
        <a
          className="icon-button"
          href={file.url}
          download={file.name}
          aria-label={t.evidence.download}
          title={t.evidence.download}
        >
          <Download />
        </a>
      </div>
      <Loaded from={loaded}>
        {({ drawable, parts, notes }) => (
          <>
            {parts?.map((part, i) => (
              <Part
                key={`${file.url} ${i}`}
                part={part}
                picture={drawable && !asText ? `${file.url}/parts/${i}` : undefined}
                spot={spot.part === i ? spot : undefined}
              />
            ))}
            {notes && <small>{t.evidence.partlyRead}</small>}
            <Technical text={notes?.join("\n")} />
          </>
        )}
      </Loaded>
    </section>
  );
}

interface PartProps {
  part: Item<FileText["parts"]>;
  picture: string | undefined;
  spot: Spot | undefined;
}

function Part({ part: { page, sheet, text }, picture, spot }: PartProps) {
  const element = useRef<HTMLElement>(null);
  const [undrawn, setUndrawn] = useState(false);
  useEffect(() => {
    // Where the document lies below the values, going to it would scroll the passage out of sight.
    const isBeside = getComputedStyle(element.current!.parentElement!).overflowY === "auto";
    if (spot && isBeside)
      (element.current?.querySelector("mark") ?? element.current)?.scrollIntoView({ block: "nearest" });
  }, [spot]);
  const name = page ? t.evidence.page(page) : sheet;
  return (
    <figure ref={element} aria-current={spot ? "true" : undefined}>
      {name && <figcaption className="overline">{name}</figcaption>}
      {picture && !undrawn ? (
        <a href={picture} target="_blank" rel="noreferrer">
          <img src={picture} alt={name ?? t.evidence.documents} loading="lazy" onError={() => setUndrawn(true)} />
        </a>
      ) : (
        <PartText text={text} passage={spot?.passage} />
      )}
    </figure>
  );
}

function PartText({ text, passage }: { text: string; passage: Spot["passage"] }) {
  const start = passage ? text.indexOf(passage.before + passage.match) : -1;
  if (!passage || start < 0) return <Markdown text={text} />;
  const at = start + passage.before.length;
  return (
    <p className="verbatim">
      {text.slice(0, at)}
      <mark>{passage.match}</mark>
      {text.slice(at + passage.match.length)}
    </p>
  );
}

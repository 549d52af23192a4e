import { useState } from "react";
import type { Request } from "../api/journal";
import { plain } from "../api/json";
import { Badge, type Tone } from "../components/feedback";
import { useShown } from "../components/useShown";
import { t } from "../i18n";
import { readable } from "../i18n/format";
import type { Spot } from "./Documents";
import type { Details, Evidence, Place } from "./rows";
import { pathLabel, shownLeaf } from "./values";

interface Props {
  details: Details;
  request: Request;
  onShow: (spot: Spot) => void;
}

/** For each value that the agent gave, where it stands in what the agent had seen. */
export function EvidenceList({ details: { evidence, unsearched }, request, onShow }: Props) {
  // An argument that names a file is borne out by that file, which is open beside it.
  const fileNames = (request.action?.files ?? []).flatMap(({ id, name }) => [id, name]);
  const values = (evidence ?? []).filter(({ value }) => !fileNames.includes(plain(value)));
  const [shown, more] = useShown(values, 40);
  if (shown.length === 0) return null;
  return (
    <div className="evidence stack tight">
      <h2 className="overline">{request.decision?.input ? t.evidence.titleBeforeEdit : t.evidence.title}</h2>
      <ul>
        {shown.map((row) => (
          <ValueRow key={row.path} evidence={row} unsearched={Boolean(unsearched)} onShow={onShow} />
        ))}
      </ul>
      {more}
      <small>{unsearched ? `${t.evidence.note} ${t.evidence.unsearched}` : t.evidence.note}</small>
    </div>
  );
}

function toneOf({ kind, outside }: Place): Tone {
  if (kind === "document") return "info";
  return outside ? "warning" : "success";
}

const kindText = ({ kind, outside }: Place) =>
  kind === "result" && outside ? t.evidence.outsideResult : t.evidence.kinds[kind];

const bringIntoView = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

function ValueRow({
  evidence,
  unsearched,
  onShow,
}: { evidence: Evidence; unsearched: boolean } & Pick<Props, "onShow">) {
  const [open, setOpen] = useState<Place>();
  const { path, value, short } = evidence;
  const found = evidence.found ?? [];
  const show = (place: Place) => {
    setOpen(place === open ? undefined : place);
    if (place !== open && place.file !== undefined)
      onShow({ file: place.file, part: place.part, passage: place.passage });
  };
  return (
    <li>
      <span className="muted">{pathLabel(path)}</span>
      <span className="verbatim clamp">{shownLeaf(path, value)}</span>
      <span className="chips">
        {found.map((place, i) =>
          place.passage ? (
            <button
              key={i}
              type="button"
              className={`badge ${toneOf(place)}`}
              aria-expanded={place === open}
              onClick={() => show(place)}
            >
              {kindText(place)}
            </button>
          ) : (
            <Badge key={i} tone={toneOf(place)}>
              {kindText(place)}
            </Badge>
          ),
        )}
        {found.length > 0 && found.every((place) => place.outside) && <small>{t.evidence.onlyOutside}</small>}
        {found.length === 0 && short && <Badge>{t.evidence.short}</Badge>}
        {found.length === 0 && !short && (
          <Badge tone="danger">{unsearched ? t.evidence.notFound : t.evidence.nowhere}</Badge>
        )}
      </span>
      {open?.passage && (
        <blockquote className="small" ref={bringIntoView}>
          <small>{sourceText(open)}</small>
          {open.passage.before}
          <mark>{open.passage.match}</mark>
          {open.passage.after}
        </blockquote>
      )}
    </li>
  );
}

function sourceText({ kind, title = "", location }: Place): string {
  const page = location && placeInWords(location);
  return [kind === "result" ? readable(title) : title, page].filter(Boolean).join(", ");
}

/** The server names a place in a document as it does for the model, such as "page 3 (recognised text)". */
const placeInWords = (location: string) =>
  location
    .replace(/^page (\d+)/, (_, n: string) => t.evidence.page(Number(n)))
    .replace(/^slide (\d+)/, (_, n: string) => t.evidence.slide(Number(n)))
    .replace(/^sheet /, `${t.evidence.sheet} `)
    .replace("recognised text", t.evidence.recognised);

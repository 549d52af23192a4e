import { Paperclip } from "lucide-react";
import { memo, useMemo, type CSSProperties } from "react";
import { Badge } from "../components/feedback";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { workflowOf } from "../workflows/workflow";
import { layOut, totals, type Column } from "./columns";
import { groupTitle, originText } from "./headings";
import { consequence, decisionText } from "./record";
import { hasFiles, isSelectable, mayRepeat, type InboxRow } from "./rows";

interface Handlers {
  onOpen: (id: string) => void;
  onSelect: (ids: string[], on: boolean) => void;
}

interface Props extends Handlers {
  rows: InboxRow[];
  unseen: boolean;
  /** The list goes on after this group's last row, perhaps with more of its kind. */
  cut: boolean;
  selected: string[];
  openId: string | undefined;
}

const sameItems = (a: unknown[], b: unknown[]) => a.length === b.length && a.every((item, i) => item === b[i]);

const sameProps = (a: Props, b: Props) =>
  sameItems(a.rows, b.rows) &&
  sameItems(a.selected, b.selected) &&
  sameItems([a.openId, a.cut, a.onOpen], [b.openId, b.cut, b.onOpen]);

const kindTones = { question: "info", connect: "info", unknown_outcome: "danger" } as const;

/** Like requests of one run, a row each. No change to a row changes a height or a width, so that nothing moves. */
export const RunGroup = memo(function RunGroup({ rows, unseen, cut, selected, openId, onOpen, onSelect }: Props) {
  const first = rows[0]!;
  const title = groupTitle(rows);
  const { columns, shared, leftOut } = useMemo(() => layOut(rows), [rows]);
  const selectable = rows.filter(isSelectable).map((row) => row.id);
  const chosen = new Set(selected);
  const isSingle = rows.length === 1;
  // A single request has nothing to differ from, so its row has its first values.
  const shown = isSingle ? [...columns, ...shared].slice(0, 4) : columns;
  const facts = [
    cut && t.inbox.cut,
    leftOut.length > 0 && t.inbox.alsoDiffer(leftOut.join(", ")),
    ...(isSingle ? [] : shared.filter(isTelling).map(({ label, cells }) => `${label}: ${cells[0]}`)),
    !workflowOf(first.path[0] ?? "") && first.message,
  ].filter(Boolean);
  const counted = rows.filter((row) => !row.decision || row.decision.decision === "approve");
  const sums = isSingle
    ? []
    : totals(counted).map(counted.length < rows.length ? t.inbox.totalWithoutDenied : t.inbox.total);
  return (
    <div className="run-group" role="group" aria-label={title}>
      <header>
        <label className="tick">
          {first.kind === "approval" && !isSingle && (
            <input
              type="checkbox"
              aria-label={t.inbox.selectAll(selectable.length)}
              disabled={selectable.length === 0}
              checked={selectable.length > 0 && selected.length === selectable.length}
              onChange={({ target }) => onSelect(selectable, target.checked)}
            />
          )}
        </label>
        <div>
          <div className="row">
            <h2 className="truncate">{isSingle ? title : `${rows.length} × ${title}`}</h2>
            {unseen && <Badge tone="danger">{t.inbox.outcomes.notDone}</Badge>}
            {first.kind !== "approval" && <Badge tone={kindTones[first.kind]}>{t.requests.kinds[first.kind]}</Badge>}
            <small className="truncate spacer minor">{originText(first)}</small>
          </div>
          <p className="row small">
            {sums.length > 0 && <strong className="truncate sums">{sums.join(" · ")}</strong>}
            <span className="truncate muted spacer">{facts.join(" · ")}</span>
          </p>
        </div>
      </header>
      <div className="rows">
        <table
          style={{ minWidth: `calc(9rem + ${shown.reduce((sum, column, i) => sum + leastWidth(column, i), 0)}ch)` }}
        >
          <thead>
            <tr>
              <td className="tick" />
              {shown.length === 0 && <th>{t.calls.action}</th>}
              {shown.map((column, i) => (
                <th
                  key={column.key}
                  className={classOf(column)}
                  style={{ "--least": `${leastWidth(column, i)}ch` } as CSSProperties}
                  title={column.label}
                >
                  {column.label}
                </th>
              ))}
              <th className="state">{t.runs.status}</th>
            </tr>
          </thead>
          <tbody>
            {rows.map((row, i) => (
              <tr
                key={row.id}
                data-id={row.id}
                aria-current={row.id === openId || undefined}
                onClick={() => onOpen(row.id)}
              >
                <td className="tick" onClick={(event) => event.stopPropagation()}>
                  {row.kind === "approval" && (
                    <label>
                      <input
                        type="checkbox"
                        aria-label={t.inbox.select(cellText(shown[0], i) || title)}
                        disabled={!isSelectable(row)}
                        checked={chosen.has(row.id)}
                        onChange={({ target }) => onSelect([row.id], target.checked)}
                      />
                    </label>
                  )}
                </td>
                <td className={shown[0] && classOf(shown[0])}>
                  <button type="button" className="truncate" title={cellText(shown[0], i)}>
                    {cellText(shown[0], i) || title}
                  </button>
                </td>
                {shown.slice(1).map((column) => (
                  <td key={column.key} className={classOf(column)} title={cellText(column, i)}>
                    {cellText(column, i)}
                  </td>
                ))}
                <td className="state">
                  <State row={row} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </div>
  );
}, sameProps);

const classOf = (column: Column) => (column.isAmount ? "amount" : undefined);

/** In digits. An amount is never cut short, and the first column, which names the row, only if it is long. */
function leastWidth({ isAmount, cells }: Column, index: number): number {
  const longest = cells.reduce((most, cell) => Math.max(most, cell.length), 6);
  if (isAmount) return longest + 2;
  return index === 0 ? Math.min(longest, 16) + 1 : 7;
}

/** The address of an HTTP tool tells a clerk nothing where it is always the same. */
const isTelling = (column: Column) => !/^field\.[A-Z]+$/.test(column.key);
const cellText = (column: Column | undefined, row: number) => column?.cells[row]?.slice(0, 300) ?? "";

function State({ row }: { row: InboxRow }) {
  if (row.decision) {
    const [who, result] = [decisionText(row.kind, row.decision), consequence(row)];
    return (
      <span
        className={result?.tone ?? "neutral"}
        title={`${who} · ${dateTime(row.decision.time)}. ${result?.text ?? ""}`}
      >
        {result && <strong>{result.label} · </strong>}
        {who}
      </span>
    );
  }
  if (row.nobody_can_decide) return <Flag text={t.inbox.nobody} />;
  if (!row.can_decide)
    return <span className="neutral">{row.pool ? t.requests.waitsForPool(row.pool) : t.inbox.gone}</span>;
  if (row.kind === "approval" && row.reason)
    return <Flag text={mayRepeat(row) ? t.inbox.possibleRepeat : t.connections.otherAccount} />;
  return (
    <span className="neutral">
      {t.inbox.open} {hasFiles(row) && <Paperclip role="img" aria-hidden={false} aria-label={t.evidence.documents} />}
    </span>
  );
}

function Flag({ text }: { text: string }) {
  return (
    <span className="warning">
      <strong>{text}</strong>
    </span>
  );
}

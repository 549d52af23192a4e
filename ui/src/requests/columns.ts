// Turns like requests into a table: what differs between them is a column, and what they share is said once.
import type { Request } from "../api/journal";
import { plain } from "../api/json";
import { actionTitle } from "../calls/title";
import { t } from "../i18n";
import { fieldInWords, structureOf } from "./ActionView";
import { commonScale, exactSum, isDecimal, namesAmount, namesCurrency, shownAmount } from "./amounts";
import { asDecided } from "./rows";
import { leaves, pathLabel } from "./values";

export interface Column {
  key: string;
  label: string;
  isAmount: boolean;
  /** A text for each request. */
  cells: string[];
}

interface Layout {
  columns: Column[];
  /** What all the requests have in common. */
  shared: Column[];
  /** The labels of what differs too, and has no room. */
  leftOut: string[];
}

const maxColumns = 6;
const longText = 60;

type Values = Map<string, { label: string; text: string }>;
const knownValues = new WeakMap<Request, Values>();

/** A request's arguments, and then what its tool has made of them. */
export function valuesOf(request: Request): Values {
  const known = knownValues.get(request);
  if (known) return known;
  const { input, action } = asDecided(request);
  const values: Values = new Map();
  if (request.question) {
    values.set("question", { label: t.requests.kinds.question, text: request.question.text });
  } else {
    for (const [path, leaf] of leaves(input))
      values.set(`input.${path}`, { label: pathLabel(path), text: plain(leaf) });
    for (const field of action?.fields ?? []) values.set(`field.${field.name}`, fieldInWords(field, action!));
    if (action?.account) values.set("account", { label: t.connections.account, text: action.account.name });
    if (action?.title) values.set("title", { label: t.calls.action, text: actionTitle(action)! });
    if (action?.body && !structureOf(action.body)) values.set("body", { label: t.inbox.bodyText, text: action.body });
    for (const [path, leaf] of leaves(structureOf(action?.body) ?? null)) {
      values.set(`body.${path}`, { label: pathLabel(path), text: plain(leaf) });
    }
  }
  knownValues.set(request, values);
  return values;
}

/** An argument counts as an amount, unless it is an item of a list: its total would count twice. */
const isAmountKey = (key: string) => key.startsWith("input.") && !/\.\d+(\.|$)/.test(key) && namesAmount(key);

function allColumns(requests: Request[]): Column[] {
  const values = requests.map(valuesOf);
  const labels = new Map(values.flatMap((own) => [...own].map(([key, { label }]) => [key, label] as const)));
  return [...labels].map(([key, label]) => {
    const cells = values.map((own) => own.get(key)?.text ?? "");
    return { key, label, cells, isAmount: isAmountKey(key) && cells.every((cell) => !cell || isDecimal(cell)) };
  });
}

const differs = (cells: string[]) => cells.some((cell) => cell !== cells[0]);

/** Whether a column only repeats another within fixed words, as a subject repeats an invoice's number. */
function repeats(column: Column, other: Column): boolean {
  const holdsOther = column.cells.every((cell, i) => cell.includes(other.cells[i]!));
  return holdsOther && !differs(column.cells.map((cell, i) => cell.replace(other.cells[i]!, "\0")));
}

/** Leaves out the words with which all of some long texts begin and end. */
function withoutCommonEnds(cells: string[]): string[] {
  if (cells.every((cell) => cell.length <= longText)) return cells;
  const texts = cells.map((cell) => cell.split(/\s+/));
  const shortest = texts.reduce((least, words) => Math.min(least, words.length), Infinity);
  const isCommon = (at: number) => texts.every((words) => words.at(at) === texts[0]!.at(at));
  let [start, end] = [0, 0];
  while (start < shortest - 1 && isCommon(start)) start++;
  while (start + end < shortest - 1 && isCommon(-1 - end)) end++;
  return texts.map(
    (words) => (start ? "… " : "") + words.slice(start, words.length - end).join(" ") + (end ? " …" : ""),
  );
}

function forReading(column: Column): Column {
  if (!column.isAmount) return { ...column, cells: withoutCommonEnds(column.cells) };
  const scale = commonScale(column.cells);
  return { ...column, cells: column.cells.map((cell) => cell && shownAmount(cell, scale)) };
}

export function layOut(requests: Request[]): Layout {
  const all = allColumns(requests);
  const amounts = all.filter((column) => column.isAmount);
  const others = all.filter((column) => !column.isAmount);
  const differing = others.filter((column) => differs(column.cells));
  const telling: Column[] = [];
  for (const column of differing) {
    const earlier = [...amounts, ...telling.slice(0, maxColumns)];
    if (!earlier.some((other) => repeats(column, other))) telling.push(column);
  }
  const room = Math.max(maxColumns - amounts.length, 1);
  const same = others.filter((column) => !differing.includes(column) && !["title", "body"].includes(column.key));
  const shared = same.filter((column) => column === same.find((first) => first.cells[0] === column.cells[0]));
  // Requests that are all alike still need something to click.
  const standIns = [...shared.filter((column) => !namesCurrency(column.key)), ...shared];
  const [first, ...rest] = telling.length ? telling.slice(0, room) : standIns.slice(0, 1);
  return {
    columns: [...(first ? [first] : []), ...amounts, ...rest].map(forReading),
    shared: shared.filter((column) => column !== first),
    leftOut: telling.slice(room).map((column) => column.label),
  };
}

/** The exact total of each amount, for each currency, as in "Amount 1,250.00 EUR + 80.00 USD". */
export function totals(requests: Request[]): string[] {
  const all = allColumns(requests);
  const currencies = all.find((column) => namesCurrency(column.key))?.cells ?? requests.map(() => "");
  const sums = ({ cells }: Column) =>
    [...new Set(currencies)].map((currency) => {
      const amounts = cells.filter((cell, i) => cell && currencies[i] === currency);
      return `${shownAmount(exactSum(amounts))} ${currency}`.trim();
    });
  return all.filter((column) => column.isAmount).map((column) => `${column.label} ${sums(column).join(" + ")}`);
}

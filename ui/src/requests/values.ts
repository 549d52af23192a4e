import { isNumber, isObject, plain, printJson, type Json } from "../api/json";
import { t } from "../i18n";
import { readable } from "../i18n/format";
import { isDecimal, namesAmount, shownAmount } from "./amounts";

/** The texts, numbers and other leaves of a value, by paths such as "lines.0.price". */
export function leaves(value: Json, path = ""): [path: string, leaf: Json][] {
  const members = Array.isArray(value) || isObject(value) ? Object.entries(value) : [];
  if (members.length === 0) return path ? [[path, value]] : [];
  return members.flatMap(([name, member]) => leaves(member, path ? `${path}.${name}` : name));
}

/** "lines.0.unit_price" becomes "Lines › 1 › Unit price". */
export const pathLabel = (path: string) =>
  path
    .split(".")
    .map((name) => (/^\d+$/.test(name) ? Number(name) + 1 : readable(name)))
    .join(" › ");

/** A leaf for reading. Only an amount is respelled, so that 12.500 is not taken for twelve thousand. */
export function shownLeaf(path: string, leaf: Json | undefined): string {
  if (typeof leaf === "boolean") return leaf ? t.yes : t.no;
  const text = plain(leaf);
  return isNumber(leaf) && namesAmount(path) && isDecimal(text) ? shownAmount(text) : text;
}

export interface Change {
  path: string;
  before: Json | undefined;
  after: Json | undefined;
}

/** The leaves that an edit has changed, added or removed. */
export function changes(asked: Json, edited: Json): Change[] {
  const [before, after] = [new Map(leaves(asked)), new Map(leaves(edited))];
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((path) => ({ path, before: before.get(path), after: after.get(path) }))
    .filter((change) => printJson(change.before) !== printJson(change.after));
}

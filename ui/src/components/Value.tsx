import { createContext, use } from "react";
import { isNumber, isObject, plain, printJson, type Json, type JsonObject } from "../api/json";
import { t } from "../i18n";
import { readable } from "../i18n/format";
import { forReader } from "../i18n/values";
import { Code } from "./Code";
import { useShown } from "./useShown";

/** Set where names, amounts and dates are worded for the reader. Elsewhere they stay as they were written. */
export const ForReader = createContext(false);

/** Shows a JSON value for reading: rows as a table, an object as labelled lines. */
export function Value({ value, name = "", depth = 0 }: { value: Json; name?: string; depth?: number }) {
  const worded = use(ForReader);
  if (Array.isArray(value) ? value.length === 0 : isObject(value) && Object.keys(value).length === 0) {
    return <span className="muted">{t.calls.empty}</span>;
  }
  if (!Array.isArray(value) && !isObject(value))
    return <span className="verbatim">{value === null ? "null" : worded ? forReader(name, value) : plain(value)}</span>;
  if (depth > 2) return <Code text={printJson(value, 2)} />;
  if (Array.isArray(value)) {
    return value.every(isObject) ? <Rows rows={value} /> : <span className="verbatim">{printJson(value)}</span>;
  }
  const entries = Object.entries(value);
  if (entries.length === 1 && Array.isArray(value.rows)) return <Value value={value.rows} depth={depth} />;
  return (
    <dl className="fields">
      {entries.map(([name, field]) => (
        <div key={name} className={Array.isArray(field) && field.some(isObject) ? "stacked" : undefined}>
          <dt>{worded ? readable(name) : name}</dt>
          <dd>
            <Value value={field} name={name} depth={depth + 1} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Gives each field of a nested object a column of its own. */
const flattened = (row: JsonObject): JsonObject =>
  Object.fromEntries(
    Object.entries(row).flatMap(([name, cell]) =>
      isObject(cell) && Object.keys(cell).length > 0
        ? Object.entries(cell).map(([inner, value]) => [`${name} › ${inner}`, value])
        : [[name, cell]],
    ) as [string, Json][],
  );

function Rows({ rows }: { rows: JsonObject[] }) {
  const [first, more] = useShown(rows, 50);
  const worded = use(ForReader);
  const shown = first.map(flattened);
  const columns = [...new Set(shown.flatMap(Object.keys))].map((name) => ({
    name,
    cells: shown.map((row) => row[name]),
    align: shown.some((row) => isNumber(row[name])) ? "right" : undefined,
  }));
  return (
    <div className="table-frame compact" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map(({ name, align }) => (
              <th key={name} className={align}>
                {worded ? readable(name) : name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row, i) => (
            <tr key={i}>
              {columns.map(({ name, cells, align }) => (
                <td key={name} className={align}>
                  {worded ? forReader(name, row[name], cells) : plain(row[name])}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  );
}

import type { ReactNode } from "react";

interface Column<T> {
  title: string;
  cell: (row: T) => ReactNode;
  /** "main" takes the spare width, and "tools" holds buttons and has no visible title. */
  kind?: "main" | "number" | "tools";
  /** Left out on a phone. */
  minor?: boolean;
}

export function Table<T>({
  rows,
  rowKey,
  columns,
}: {
  rows: T[];
  rowKey: (row: T) => string;
  columns: (Column<T> | false)[];
}) {
  const shown = columns.filter((column) => column !== false);
  const classOf = ({ kind, minor }: Column<T>) => [kind && `${kind}-cell`, minor && "minor"].filter(Boolean).join(" ");
  return (
    <div className="table-frame list" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {shown.map((column) => (
              <th key={column.title} className={classOf(column)}>
                <span className={column.kind === "tools" ? "unseen" : undefined}>{column.title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {shown.map((column) => (
                <td key={column.title} className={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

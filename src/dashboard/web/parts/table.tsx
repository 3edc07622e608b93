import type { ComponentChildren } from "preact";

export type Columns<Row> = Record<string, (row: Row) => ComponentChildren>;

/** On a narrow screen each row becomes a block, with the column names beside the values. */
export function Table<Row>({ rows, columns }: { rows: Row[]; columns: Columns<Row> }) {
  const cells = Object.entries(columns);
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {cells.map(([name]) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              {cells.map(([name, cell]) => (
                <td key={name} data-name={name}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

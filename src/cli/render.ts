import {
  isJsonObject,
  isTable,
  type JsonObject,
  type Outcome,
  type Result,
  type Table,
} from "../core/result.ts";
import { commandLineFor } from "./command-line.ts";
import { paint, printable, type Style } from "./terminal.ts";

const OUTCOME_STYLES: Record<Outcome, Style> = {
  ok: "green",
  accepted: "cyan",
  planned: "yellow",
  refused: "red",
  failed: "red",
  unverified: "magenta",
  indeterminate: "magenta",
};

/** A longer cell widens only its own row, not the whole column. */
const MAX_COLUMN_WIDTH = 70;

/** Commands that messages suggest. In the demo they must start with `stackhand demo`. */
const SUGGESTED_COMMAND = /\bstackhand(?= (?:approve|reveal) )/g;

/** Renders a result as text. `program` is the command that runs Stackhand, used in suggested commands. */
export function renderResult(result: Result, program: string): string {
  const { outcome, reason, message, change, data, total, cursor, unchecked = [], next = [] } = result;
  const label = paint(OUTCOME_STYLES[outcome], paint("bold", reason ? `${outcome} (${reason})` : outcome));
  const plainRead = outcome === "ok" && !change;
  const headline = [plainRead ? "" : label, change ? paint("dim", change) : "", printable(message ?? "")];
  const shownRows = isTable(data) ? data.rows.length : undefined;

  return [
    headline.filter(Boolean).join("  "),
    ...(data === undefined ? [] : renderValue(renderFixesAsCommands(data, program))),
    ...(result.confirm ? [`${paint("dim", "confirm:")} ${printable(result.confirm)}`] : []),
    total !== undefined && shownRows !== undefined && shownRows < total
      ? paint("dim", `${shownRows} of ${total}`)
      : "",
    cursor ? paint("dim", `more: --cursor ${cursor}`) : "",
    ...unchecked.map(
      (each) => `${paint("yellow", "unchecked")} ${printable(`${each.source}: ${each.message}`)}`,
    ),
    ...next.map((call) => `${paint("dim", "next:")} ${printable(commandLineFor(program, call))}`),
  ]
    .filter(Boolean)
    .join("\n")
    .replace(SUGGESTED_COMMAND, program);
}

/** Turns each fix in a table into a command that can be pasted. */
function renderFixesAsCommands(data: unknown, program: string): unknown {
  if (!isJsonObject(data)) return data;
  const asCommand = (value: unknown) =>
    isJsonObject(value) && isJsonObject(value.args)
      ? commandLineFor(program, { tool: String(value.tool), args: value.args })
      : value;
  const withCommands = (value: unknown) =>
    isTable(value) && value.columns.includes("fix")
      ? { ...value, rows: value.rows.map((row) => row.map(asCommand)) }
      : value;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, withCommands(value)]));
}

export function renderValue(value: unknown): string[] {
  if (isTable(value) && value.columns.slice(-2).join() === "argument,value") return renderArguments(value);
  if (isTable(value)) return isDiff(value) ? renderDiff(value) : renderTable(value);
  if (Array.isArray(value)) return value.length > 0 ? value.flatMap(renderItem) : [paint("dim", "(none)")];
  if (isJsonObject(value)) return renderFields(value);
  return renderLines(String(value));
}

/** An item's later lines are indented, so that they cannot pass for other items. */
function renderItem(item: unknown): string[] {
  const [first, ...others] = renderLines(item);
  return [first || " ", ...others.map((line) => `  ${line}`)];
}

function renderLines(value: unknown): string[] {
  if (typeof value !== "string") return [renderCell(value)];
  return value.split("\n").map((line) => printable(line.replace(/^\t+/, (tabs) => "  ".repeat(tabs.length))));
}

function renderFields(fields: JsonObject): string[] {
  return Object.entries(fields).flatMap(([key, value]) => {
    if (value === undefined) return [];
    const label = paint("dim", `${printable(key)}:`);
    const inline = Array.isArray(value)
      ? value.every(isWord)
      : !isJsonObject(value) && !String(value).includes("\n");
    return inline
      ? [`${label} ${renderCell(value)}`]
      : [label, ...renderValue(value).map((line) => `  ${line}`)];
  });
}

function isWord(value: unknown): boolean {
  return typeof value !== "object" && !/\s/.test(String(value));
}

function renderTable({ columns, rows }: Table): string[] {
  if (rows.length === 0) return [paint("dim", "(none)")];
  const lines = [
    columns.map((column) => printable(column).toUpperCase()),
    ...rows.map((row) => row.map(renderCell)),
  ];
  const widths = columns.map((_, index) =>
    Math.max(...lines.map((line) => Math.min(line[index]?.length ?? 0, MAX_COLUMN_WIDTH))),
  );
  return lines.map((line, row) => {
    const text = line.map((each, index) => each.padEnd(widths[index] ?? 0)).join("  ");
    return row === 0 ? paint("bold", text.trimEnd()) : text.trimEnd();
  });
}

/** Compares all columns: a provider's list may also have a `before` column, and a diff would drop its other ones. */
function isDiff({ columns }: Table): boolean {
  const own = columns.filter((column) => column !== "ref" && column !== "operation");
  return own.join() === "field,before,after";
}

function renderDiff({ columns, rows }: Table): string[] {
  const records = rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index]])));
  const subjects = records.map(({ ref, operation }) => renderCell(ref ?? operation));
  return records.flatMap(({ field, before, after }, index) => {
    const subject = subjects[index];
    const indent = subject ? "  " : "";
    const renderSide = (sign: string, style: Style, value: unknown) => {
      if (value === null) return [];
      const [label, lines] = [`${renderCell(field)}:`, renderLines(value)];
      const texts =
        lines.length > 1 ? [label, ...lines.map((line) => `  ${line}`)] : [`${label} ${lines[0]}`];
      return texts.map((text) => paint(style, `${indent}${sign} ${text}`));
    };
    return [
      ...(subject && subject !== subjects[index - 1] ? [subject] : []),
      ...renderSide("-", "red", before),
      ...renderSide("+", "green", after),
    ];
  });
}

/** Renders arguments as fields instead of a table, so that a script keeps its line breaks. */
function renderArguments({ rows }: Table): string[] {
  return rows.flatMap((row) => {
    const [step, argument, value] = row.length > 2 ? row : [undefined, ...row];
    return renderFields({ [step ? `step ${step}, ${argument}` : String(argument)]: value ?? "null" });
  });
}

function renderCell(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (Array.isArray(value) && value.every(isWord)) return printable(value.join(", "));
  return printable(typeof value === "object" ? JSON.stringify(value) : String(value));
}

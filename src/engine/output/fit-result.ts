import { isJsonObject, isTable, type NextCall, type Result, type Unchecked } from "../../core/result.ts";
import { isPlainKey, type Redactor } from "../../redact/redactor.ts";
import { decodeCursor, encodeCursor } from "./cursor.ts";

/** The usual size of a page. */
export const AIM_BYTES = 8 * 1024;
export const MAX_BYTES = 24 * 1024;

/** Reserved for the cursor and the message that says the result was cut. */
const CUT_MARK_BYTES = 400;
const MAX_MESSAGE_LENGTH = 1500;
export const MAX_NEXT_BYTES = 4096;
const MAX_UNCHECKED_BYTES = 4096;
/** The length of one `json_part`. At three bytes a character it still fits beside the largest envelope. */
const PART_LENGTH = 3500;

export interface Paging {
  /** The arguments that a cursor is tied to. Leave it out if the call has no next page. */
  query?: unknown;
  cursor?: string;
  /** The maximum number of rows. */
  limit?: number;
  /** The caller asked for a number of rows, so the result may grow from `AIM_BYTES` to `MAX_BYTES`. */
  generous?: boolean;
  /** How to pass the cursor, if not by repeating the call. */
  continueWith?: string;
}

/** `data` as a list of items, with a function that rebuilds `data` from some of them. */
interface Pageable {
  items: unknown[];
  rebuild(items: unknown[]): unknown;
}

export type Redact = (data: unknown) => unknown;

export function sizeOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value) ?? "");
}

/** Redacts a result and cuts it to size. Rows are redacted only as they are taken, so a long list stays cheap. */
export function fitResult(
  { data, ...rest }: Result,
  redactor: Redactor,
  paging: Paging,
  redactData: Redact = (value) => redactor.value(value),
): Result {
  const envelope = fitEnvelope(rest, redactor);
  if (data === undefined) return envelope;

  const isList = isTable(data) || Array.isArray(data);
  const maxBytes = MAX_BYTES - CUT_MARK_BYTES - sizeOf(envelope);
  const aim = paging.generous ? maxBytes : AIM_BYTES - CUT_MARK_BYTES - sizeOf(envelope);
  const whole = isList ? undefined : redactData(data);
  if (!isList && paging.cursor === undefined && sizeOf(whole) <= maxBytes)
    return { ...envelope, data: whole };

  const { items, rebuild } = isList ? pageableOf(data) : largestPageableIn(whole, maxBytes / 2);
  const redact = (item: unknown) => (isList ? redactData(item) : item);
  const [start = 0, offset = 0] = paging.cursor ? decodeCursor(paging.query, paging.cursor).map(toIndex) : [];
  const cut = (result: Result, what: string, ...position: number[]) =>
    markCut(result, what, position, paging);

  const page: unknown[] = [];
  let bytes = sizeOf(rebuild([]));
  for (const item of items.slice(start, start + (paging.limit ?? items.length))) {
    const shown = redact(item);
    bytes += sizeOf(shown) + 1;
    if (bytes > (page.length === 0 ? maxBytes : aim)) break;
    page.push(shown);
  }
  const end = start + page.length;
  const total = items.length > 1 || isList ? (envelope.total ?? items.length) : envelope.total;

  if (page.length > 0 || start >= items.length) {
    const result = { ...envelope, data: redactColumns(rebuild(page), redactData), total };
    return end < items.length ? cut(result, `Cut after row ${end} of ${items.length}.`, end) : result;
  }

  // One item is too large for any result, so it comes as pieces of its JSON text.
  const text = JSON.stringify(redact(items[start]));
  const until = Math.min(offset + PART_LENGTH, text.length);
  const result = { ...envelope, data: { json_part: text.slice(offset, until) }, total };
  const subject = items.length > 1 ? `row ${start + 1}` : "the value";
  const what = `Cut: ${subject} is too large for one result; this is characters ${offset} to ${until} of ${text.length}.`;
  if (until < text.length) return cut(result, what, start, until);
  return start + 1 < items.length ? cut(result, what, start + 1) : withMessage(result, what);
}

function toIndex(text: string): number {
  return Number.parseInt(text, 10) || 0;
}

function markCut(result: Result, what: string, position: number[], { query, continueWith }: Paging): Result {
  if (query === undefined) return withMessage(result, what);
  const how = continueWith ?? "repeat the call with this cursor";
  return { ...withMessage(result, `${what} For the rest, ${how}.`), cursor: encodeCursor(query, position) };
}

function withMessage(result: Result, addition: string): Result {
  return { ...result, message: result.message ? `${result.message} ${addition}` : addition };
}

function pageableOf(list: unknown): Pageable {
  if (isTable(list)) return { items: list.rows, rebuild: (rows) => ({ ...list, rows }) };
  if (Array.isArray(list)) return { items: list, rebuild: (items) => items };
  return { items: [list], rebuild: ([only]) => only };
}

/**
 * Pages through an object's largest list if the rest of the object is small, or else through all its lists in turn.
 * If even the rest without lists is large, the object is a single item.
 */
function largestPageableIn(value: unknown, room: number): Pageable {
  const members = isJsonObject(value) ? Object.entries(value) : [];
  const lists = members
    .filter(([, member]) => isTable(member) || Array.isArray(member))
    .map(([key, member]) => ({ key, size: sizeOf(member), ...pageableOf(member) }));
  const [largest, second] = lists.toSorted((a, b) => b.size - a.size);
  const sizeWithout = (some: typeof lists) => some.reduce((left, { size }) => left - size, sizeOf(value));
  if (largest && second && sizeWithout([largest]) > AIM_BYTES / 2 && sizeWithout(lists) <= AIM_BYTES / 2) {
    const rowsOf = (items: unknown[], key: string) =>
      items.filter(isJsonObject).flatMap((item) => (Object.hasOwn(item, key) ? [item[key]] : []));
    return {
      items: lists.flatMap(({ key, items }) => items.map((item) => ({ [key]: item }))),
      rebuild: (items) =>
        Object.fromEntries([
          ...members,
          ...lists.map(({ key, rebuild }) => [key, rebuild(rowsOf(items, key))]),
        ]),
    };
  }
  if (!largest || sizeWithout([largest]) > room) return { items: [value], rebuild: ([only]) => only };
  return {
    items: largest.items,
    rebuild: (items) => ({ ...Object.fromEntries(members), [largest.key]: largest.rebuild(items) }),
  };
}

/** Column names can come from the provider's own keys. */
function redactColumns(data: unknown, redact: Redact): unknown {
  if (!isTable(data)) return data;
  return { ...data, columns: data.columns.map((column) => (isPlainKey(column) ? column : redact(column))) };
}

/** Redacts and shortens everything but `data`, and puts the keys in reading order. */
function fitEnvelope(result: Omit<Result, "data">, redactor: Redactor): Result {
  const {
    outcome,
    reason,
    message,
    change,
    verification,
    undoable,
    confirm,
    total,
    cursor,
    unchecked,
    next,
  } = result;
  const shorten = (text: string, length: number) => {
    const redacted = redactor.text(text);
    return redacted.length <= length ? redacted : `${redacted.slice(0, length).toWellFormed()}... (cut)`;
  };
  const sources = unchecked?.map((each) => ({
    ...each,
    source: shorten(each.source, 200),
    message: shorten(each.message, 400),
  }));
  // `confirm` was redacted when the plan was made, and has to stay exactly as it is stored.
  const redactCall = (call: NextCall) =>
    call.tool === "apply" ? call : { ...call, args: redactor.value(call.args) };
  return {
    outcome,
    reason,
    message: message && shorten(message, MAX_MESSAGE_LENGTH),
    change,
    verification,
    undoable,
    confirm,
    data: undefined,
    total,
    cursor,
    unchecked: sources?.length ? fitUnchecked(sources) : undefined,
    next: next && takeWithin(next.map(redactCall), MAX_NEXT_BYTES),
  };
}

function fitUnchecked(sources: Unchecked[]): Unchecked[] {
  const shown = takeWithin(sources, MAX_UNCHECKED_BYTES);
  const more = sources.length - shown.length;
  return more === 0
    ? shown
    : [...shown, { source: `${more} more`, message: "Cut. Ask for one connection at a time." }];
}

/** The items from the start of a list that fit in so many bytes. */
export function takeWithin<Item>(items: readonly Item[], bytes: number): Item[] {
  let left = bytes;
  const end = items.findIndex((item) => {
    left -= sizeOf(item) + 1;
    return left < 0;
  });
  return items.slice(0, end === -1 ? undefined : end);
}

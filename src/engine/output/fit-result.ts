import { isJsonObject, isTable, type NextCall, type Result, type Unchecked } from "../../core/result.ts";
import { isPlainKey, type Redactor } from "../../redact/redactor.ts";
import { decodeCursor, encodeCursor } from "./cursor.ts";

export const AIM_BYTES = 8 * 1024;
export const MAX_BYTES = 24 * 1024;

/** Kept free for the cursor and the words that mark a cut. */
const CUT_MARK_BYTES = 400;
const MAX_MESSAGE_LENGTH = 1500;
const MAX_NEXT_BYTES = 4096;
const MAX_UNCHECKED_BYTES = 4096;
/** At three bytes a character, a part still fits beside the largest frame. */
const PART_LENGTH = 3500;

export interface Paging {
  /** What a cursor belongs to. Absent when the call cannot be continued. */
  query?: unknown;
  cursor?: string;
  /** The most rows wanted. */
  limit?: number;
  /** The caller asked for a number of rows, so the result may grow past the aim to hold them. */
  generous?: boolean;
  /** How to pass the cursor, if not by repeating the call. */
  continueWith?: string;
}

/** `data` seen as a list of items that can be put back with only some of them. */
interface Listing {
  items: unknown[];
  rebuild(items: unknown[]): unknown;
}

export type Redact = (data: unknown) => unknown;

export function sizeOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value) ?? "");
}

/** Redacts a result and cuts it to the budget. Rows are redacted only as they are taken, so a long list stays cheap. */
export function fitResult(
  { data, ...rest }: Result,
  redactor: Redactor,
  paging: Paging,
  redactData: Redact = (value) => redactor.value(value),
): Result {
  const frame = fitFrame(rest, redactor);
  if (data === undefined) return frame;

  const isList = isTable(data) || Array.isArray(data);
  const most = MAX_BYTES - CUT_MARK_BYTES - sizeOf(frame);
  const aim = paging.generous ? most : AIM_BYTES - CUT_MARK_BYTES - sizeOf(frame);
  const whole = isList ? undefined : redactData(data);
  if (!isList && paging.cursor === undefined && sizeOf(whole) <= most) return { ...frame, data: whole };

  const { items, rebuild } = isList ? listingOf(data) : largestListingIn(whole, most / 2);
  const redact = (item: unknown) => (isList ? redactData(item) : item);
  const [start = 0, offset = 0] = paging.cursor ? decodeCursor(paging.query, paging.cursor).map(toIndex) : [];
  const cut = (result: Result, what: string, ...position: number[]) =>
    markCut(result, what, position, paging);

  const page: unknown[] = [];
  let bytes = sizeOf(rebuild([]));
  for (const item of items.slice(start, start + (paging.limit ?? items.length))) {
    const shown = redact(item);
    bytes += sizeOf(shown) + 1;
    if (bytes > (page.length === 0 ? most : aim)) break;
    page.push(shown);
  }
  const end = start + page.length;
  const total = items.length > 1 || isList ? (frame.total ?? items.length) : frame.total;

  if (page.length > 0 || start >= items.length) {
    const result = { ...frame, data: redactColumns(rebuild(page), redactData), total };
    return end < items.length ? cut(result, `Cut after row ${end} of ${items.length}.`, end) : result;
  }

  // One item is too large for any result, so it comes as pieces of its JSON text.
  const text = JSON.stringify(redact(items[start]));
  const until = Math.min(offset + PART_LENGTH, text.length);
  const result = { ...frame, data: { json_part: text.slice(offset, until) }, total };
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

function listingOf(list: unknown): Listing {
  if (isTable(list)) return { items: list.rows, rebuild: (rows) => ({ ...list, rows }) };
  if (Array.isArray(list)) return { items: list, rebuild: (items) => items };
  return { items: [list], rebuild: ([only]) => only };
}

/** The member that makes an object large, if the object is small without it. Otherwise the object is one item. */
function largestListingIn(value: unknown, room: number): Listing {
  const members = isJsonObject(value) ? Object.entries(value) : [];
  const [largest] = members
    .filter(([, member]) => isTable(member) || Array.isArray(member))
    .map(([key, member]) => ({ key, size: sizeOf(member), ...listingOf(member) }))
    .sort((a, b) => b.size - a.size);
  if (!largest || sizeOf(value) - largest.size > room) return { items: [value], rebuild: ([only]) => only };
  return {
    items: largest.items,
    rebuild: (items) => ({ ...Object.fromEntries(members), [largest.key]: largest.rebuild(items) }),
  };
}

/** Column names can come from upstream's keys. */
function redactColumns(data: unknown, redact: Redact): unknown {
  if (!isTable(data)) return data;
  return { ...data, columns: data.columns.map((column) => (isPlainKey(column) ? column : redact(column))) };
}

/** Everything but `data`, in the order that it is read. */
function fitFrame(result: Omit<Result, "data">, redactor: Redactor): Result {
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

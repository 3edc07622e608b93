import type { Reply } from "../../kit/exchange.ts";

/** Thrown anywhere below the dispatcher, which sends its reply. */
export class Refusal extends Error {
  readonly reply: Reply;

  constructor(status: number, code: string, message: string, extra: Record<string, unknown> = {}) {
    super(message);
    this.reply = { status, body: { error: { status, code, message, ...extra } } };
  }
}

export const EMPTY: Reply = { status: 200 };

export function wrapped(wrapper: string, value: unknown, status = 200): Reply {
  return { status, body: { [wrapper]: value } };
}

export function wrapEach(wrapper: string, items: readonly unknown[]): unknown[] {
  return items.map((item) => ({ [wrapper]: item }));
}

/** Most lists answer 404 when they have no items. */
export function listOr404(wrapper: string, items: readonly unknown[], code = "NOT_FOUND"): Reply {
  if (items.length === 0) throw new Refusal(404, code, `There is no ${wrapper} to list`);
  return { status: 200, body: wrapEach(wrapper, items) };
}

export function found<T>(row: T | null | undefined, noun: string, code = "NOT_FOUND"): T {
  if (row === undefined || row === null) throw new Refusal(404, code, `No such ${noun}`);
  return row;
}

export function unavailable(feature: string): Refusal {
  return new Refusal(404, `${feature}_NOT_AVAILABLE`, "This feature is not offered here");
}

export function conflict(message: string, code = "CONFLICT"): Refusal {
  return new Refusal(409, code, message);
}

export function invalid(...names: string[]): Refusal {
  return new Refusal(400, "INVALID_INPUT", "A parameter has a bad value", { missing: null, invalid: names });
}

export function missing(...names: string[]): Refusal {
  return new Refusal(400, "INVALID_INPUT", "A parameter was left out", { missing: names, invalid: null });
}

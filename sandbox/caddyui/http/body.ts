import { isRecord } from "../../kit/exchange.ts";
import { type Fields, parseJson } from "../model/rows.ts";
import type { Context } from "./context.ts";
import { ApiError } from "./replies.ts";

/**
 * Reads a body as Go reads into a struct, where omitted and zero look alike. The result holds what a
 * handler then writes: every boolean, and those strings and numbers that are not empty or 0.
 */
export function readChanges<F extends Fields>(text: string, fields: F, unknown: string[]): Partial<F> {
  const sent = new Map(Object.entries(readObject(text)).map(([key, value]) => [key.toLowerCase(), value]));
  const changes: Record<string, unknown> = {};
  for (const [name, sample] of Object.entries(fields)) {
    if (unknown.includes(name)) continue;
    const value = sent.get(name) ?? undefined;
    const fits = typeof sample === "number" ? Number.isInteger(value) : typeof value === typeof sample;
    if (value !== undefined && !fits) {
      const type = typeof sample === "number" ? "int" : kindOf(sample);
      throw invalid(`json: cannot unmarshal ${kindOf(value)} into Go struct field .${name} of type ${type}`);
    }
    if (typeof sample === "boolean") changes[name] = value === true;
    else if (value) changes[name] = value;
  }
  return changes as Partial<F>;
}

/** A body of any other type, JSON included, is an empty form. The query counts too, as it does in Go. */
export function readForm({ request, text }: Context): (name: string) => string {
  const isForm = request.headers["content-type"]?.startsWith("application/x-www-form-urlencoded");
  const form = new URLSearchParams(isForm ? text : "");
  return (name) => (form.get(name) ?? [request.query[name]].flat()[0] ?? "").trim();
}

function readObject(text: string): Record<string, unknown> {
  if (text.trim() === "") throw invalid("EOF");
  const body = parseJson(text);
  if (body === undefined) throw invalid("invalid character in the body");
  if (body === null) return {};
  if (!isRecord(body)) throw invalid(`json: cannot unmarshal ${kindOf(body)} into Go value of type struct`);
  return body;
}

function kindOf(value: unknown): string {
  if (Array.isArray(value)) return "array";
  return typeof value === "boolean" ? "bool" : typeof value;
}

function invalid(reason: string): ApiError {
  return new ApiError(400, `invalid JSON: ${reason}`);
}

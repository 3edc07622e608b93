import { isRecord } from "../../kit/exchange.ts";
import { lookUp } from "../model/catalogue.ts";
import { type ApiError, invalid } from "../model/errors.ts";
import { isLabel } from "../model/labels.ts";
import type { Labels } from "../model/rows.ts";

/**
 * Reads a request body. A field is required unless a fallback is given, null counts as absent, and
 * unknown fields are ignored, as they are in Hetzner.
 */
export class Input {
  readonly #values: Record<string, unknown>;
  readonly #prefix: string;

  constructor(values: Record<string, unknown>, prefix = "") {
    this.#values = values;
    this.#prefix = prefix;
  }

  has(name: string): boolean {
    return this.sent(name) && this.#values[name] !== null;
  }

  /** Unlike `has`, true for an explicit null. */
  sent(name: string): boolean {
    return this.#values[name] !== undefined;
  }

  invalid(name: string, message: string): ApiError {
    return invalid(this.#prefix + name, message);
  }

  string(name: string, fallback?: string): string {
    return this.#read(name, fallback, isString, "must be a string");
  }

  matching(name: string, test: RegExp | ((text: string) => boolean), message: string): string {
    const text = this.string(name);
    if (test instanceof RegExp ? test.test(text) : test(text)) return text;
    throw this.invalid(name, message);
  }

  boolean(name: string, fallback?: boolean): boolean {
    return this.#read(name, fallback, (value) => typeof value === "boolean", "must be a boolean");
  }

  integer(name: string, fallback?: number): number {
    return this.#read(name, fallback, isInteger, "must be an integer");
  }

  between(name: string, min: number, max: number, fallback?: number): number {
    const value = this.integer(name, fallback);
    if (value < min || value > max) throw this.invalid(name, `must be between ${min} and ${max}`);
    return value;
  }

  oneOf<const T extends string>(name: string, choices: readonly T[], fallback?: NoInfer<T>): T {
    const isChoice = (value: unknown): value is T => choices.some((choice) => choice === value);
    return this.#read(name, fallback, isChoice, `must be one of: ${choices.join(", ")}`);
  }

  strings(name: string, fallback?: string[]): string[] {
    return this.#read(name, fallback, listOf(isString), "must be a list of strings");
  }

  integers(name: string, fallback?: number[]): number[] {
    return this.#read(name, fallback, listOf(isInteger), "must be a list of integers");
  }

  /** An absent object reads as an empty one. */
  object(name: string): Input {
    return new Input(this.#read(name, {}, isRecord, "must be an object"), `${this.#prefix}${name}.`);
  }

  objects(name: string, fallback?: []): Input[] {
    return this.#read(name, fallback, listOf(isRecord), "must be a list of objects").map(
      (item, index) => new Input(item, `${this.#prefix}${name}[${index}].`),
    );
  }

  /** The row that a field names by id or by name. */
  reference<T extends { id: number; name: string | null }>(name: string, rows: T[], fallback?: string): T {
    const row = lookUp(rows, this.#read(name, fallback, isReference, "must be an id or a name"));
    if (!row) throw this.invalid(name, `unknown ${name}`);
    return row;
  }

  references<T extends { id: number; name: string }>(name: string, rows: T[]): T[] {
    return this.#read(name, [], listOf(isReference), "must be a list of ids or names").map((reference) => {
      const row = lookUp(rows, reference);
      if (!row) throw this.invalid(name, `unknown entry in ${name}`);
      return row;
    });
  }

  labels(fallback: Labels = {}): Labels {
    const isLabels = (value: unknown): value is Labels =>
      isRecord(value) && Object.entries(value).every(([key, text]) => isString(text) && isLabel(key, text));
    return this.has("labels") ? this.#read("labels", {}, isLabels, "malformed label key or value") : fallback;
  }

  #read<T>(name: string, fallback: T | undefined, accepts: (value: unknown) => value is T, rule: string): T {
    const value = this.#values[name] ?? fallback;
    if (value === undefined) throw this.invalid(name, "is required");
    if (!accepts(value)) throw this.invalid(name, rule);
    return value;
  }
}

function isString(value: unknown): value is string {
  return typeof value === "string";
}

function isInteger(value: unknown): value is number {
  return Number.isSafeInteger(value);
}

function isReference(value: unknown): value is string | number {
  return isString(value) || isInteger(value);
}

function listOf<T>(accepts: (value: unknown) => value is T) {
  return (value: unknown): value is T[] => Array.isArray(value) && value.every(accepts);
}

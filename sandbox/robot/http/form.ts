import { invalid, missing } from "./replies.ts";

/** A request's parameters. A reader refuses a value of the wrong kind with `INVALID_INPUT`. */
export class Form {
  readonly pairs: URLSearchParams;

  constructor(encoded: string) {
    this.pairs = new URLSearchParams(encoded);
  }

  /** The last of a repeated key wins, and an empty value counts as none. */
  optional(name: string): string | undefined {
    return this.pairs.getAll(name).at(-1) || undefined;
  }

  text(name: string): string {
    const value = this.optional(name);
    if (value === undefined) throw missing(name);
    return value;
  }

  list(name: string): string[] {
    const values = this.pairs.getAll(`${name}[]`);
    return values.length > 0 ? values : this.pairs.getAll(name).slice(-1);
  }

  /** Required unless there is a fallback. */
  choice<T extends string>(name: string, choices: readonly T[], fallback?: T): T {
    const value = this.optional(name) ?? fallback ?? this.text(name);
    const choice = choices.find((candidate) => candidate === value);
    if (choice === undefined) throw invalid(name);
    return choice;
  }

  flag(name: string): boolean | undefined {
    const value = this.#matching(name, /^(true|false)$/);
    return value === undefined ? undefined : value === "true";
  }

  integer(name: string): number | undefined {
    const value = this.#matching(name, /^\d+$/);
    return value === undefined ? undefined : Number(value);
  }

  decimal(name: string): number | undefined {
    const value = this.#matching(name, /^\d+(\.\d+)?$/);
    return value === undefined ? undefined : Number(value);
  }

  #matching(name: string, pattern: RegExp): string | undefined {
    const value = this.optional(name);
    if (value !== undefined && !pattern.test(value)) throw invalid(name);
    return value;
  }
}

import { type Fields, isFields } from "../core/result.ts";
import { KnownValues } from "./known-values.ts";
import { MASK, Revealed } from "./mask.ts";
import { maskPatterns } from "./patterns.ts";
import { secretsIn } from "./variables.ts";

export type FieldPath = readonly (string | number)[];

/** Whether the field at the end of `path` is secret. `owner` is the object that holds it. */
export type SecretFieldRule = (path: FieldPath, owner: Fields) => boolean;

/** Past this, `fields` still masks but stops learning, so that a long list stays cheap. */
const MOST_LEARNT_PER_VALUE = 200;

/**
 * Hides secrets in three ways: by declared field, by known value and by pattern.
 * Each call has its own, on top of the process's, which knows the credentials.
 */
export class Redactor {
  private readonly known = new KnownValues();

  constructor(
    private readonly parent?: Redactor,
    /** With `keepsToItself`, what it remembers does not reach the parent, which other callers share. */
    private readonly options = { keepsToItself: false },
  ) {}

  learn(secret: string): void {
    this.known.add(secret.trim());
  }

  /** Learns a secret for as long as the process lasts, unless it could be an ordinary word in other results. */
  remember(secret: string): void {
    this.learn(secret);
    if (this.options.keepsToItself) return;
    if (secret.length >= (/^[a-z]*$/i.test(secret) ? 12 : 8)) this.parent?.remember(secret);
  }

  /** Learns as much of a variable as its name or shape marks as secret. */
  learnVariable(name: string, value: string): void {
    for (const secret of secretsIn(name, value.trim())) this.learn(secret);
  }

  /** Whether a secret that it has learnt is in the text. */
  recognises(text: string): boolean {
    return this.maskKnown(text) !== text;
  }

  text(text: string): string {
    return maskPatterns(this.maskKnown(text));
  }

  /** Redacts every string in a JSON value, keys included. */
  value<Value>(value: Value): Value;
  value(value: unknown): unknown {
    if (typeof value === "string") return this.text(value);
    if (Array.isArray(value)) return value.map((item) => this.value(item));
    if (!isFields(value) || value instanceof Revealed) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.key(key), this.value(item)]));
  }

  /** Masks the fields that `isSecret` declares, and learns them. `at` is where `value` sits in its document. */
  fields(value: unknown, isSecret: SecretFieldRule, at: FieldPath = []): unknown {
    let learnt = 0;
    const hide = (item: unknown, name: string): unknown => {
      if (Array.isArray(item)) return item.map((element) => hide(element, name));
      if (isFields(item)) return mapValues(item, (inner, key) => hide(inner, key));
      if (item === null || item === undefined || item === "" || typeof item === "boolean") return item;
      if (learnt++ < MOST_LEARNT_PER_VALUE) this.learnVariable(name, String(item));
      return MASK;
    };
    const walk = (item: unknown, path: FieldPath): unknown => {
      if (Array.isArray(item)) return item.map((element, index) => walk(element, [...path, index]));
      if (!isFields(item)) return item;
      return mapValues(item, (inner, key) => {
        const innerPath = [...path, key];
        return isSecret(innerPath, item) ? hide(inner, key) : walk(inner, innerPath);
      });
    };
    const insideSecret = at.some((_, index) => isSecret(at.slice(0, index + 1), {}));
    return insideSecret ? hide(value, String(at.at(-1))) : walk(value, at);
  }

  private maskKnown(text: string): string {
    return this.known.mask(this.parent ? this.parent.maskKnown(text) : text);
  }

  /** A weak password such as "status" must not rename the keys of a result. */
  key(key: string): string {
    return /^[a-z_]{1,30}$/.test(key) ? key : this.text(key);
  }
}

function mapValues(fields: Fields, map: (value: unknown, key: string) => unknown): Fields {
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, map(value, key)]));
}

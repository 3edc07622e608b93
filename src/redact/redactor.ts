import { mapValues } from "../core/collections.ts";
import { isJsonObject, type JsonObject } from "../core/result.ts";
import { Echoes, withoutEchoes } from "./echoes.ts";
import { FRAGMENT_LENGTH } from "./fragments.ts";
import { KnownValues, type Match } from "./known-values.ts";
import { MASK, maskSpans, Revealed, type Span } from "./mask.ts";
import { maskPatterns } from "./patterns.ts";
import { PublicNames, withoutNames } from "./public-names.ts";
import { secretsIn } from "./variables.ts";

export type FieldPath = readonly (string | number)[];

/** Whether the field at the end of `path` is secret. `owner` is the object that holds it. */
export type SecretFieldRule = (path: FieldPath, owner: JsonObject) => boolean;

/** The caller input that stays unmasked where a text quotes it. */
interface Quoted {
  sources: Echoes[];
  onlyFragments?: boolean;
}

/** Past this, `fields` still masks but stops learning, so that a long list stays cheap. */
const MAX_LEARNT_PER_VALUE = 200;

/**
 * Hides secrets in three ways: by declared field, by known value and by pattern. Each call has its own redactor, whose
 * parent is the process's, which knows the credentials. Nothing that a call learns outlives it.
 */
export class Redactor {
  private readonly credentials = new KnownValues();
  /** Secrets from variables and documents. Unlike credentials, these are not masked inside public names. */
  private readonly values = new KnownValues();
  private readonly names = new PublicNames();
  /** The names in the latest reading of each list, since a call may show one from a cache or the journal. */
  private readonly listed = new Map<string, PublicNames>();
  private readonly echoes: Echoes;
  private ownSecrets: Redactor | undefined;
  /** This redactor and its ancestors. */
  private readonly chain: Redactor[];

  /** `given` is the caller's input. Pass it to a call's first redactor only. */
  constructor(parent?: Redactor, given?: Echoes) {
    this.chain = [this, ...(parent?.chain ?? [])];
    this.echoes = given ?? parent?.echoes ?? new Echoes();
  }

  /** The redactor for secrets that the caller sends. Unlike other caller input, those are masked in any echo. */
  get sent(): Redactor {
    this.ownSecrets ??= new Redactor(this.chain[1]?.sent);
    return this.ownSecrets;
  }

  /** Learns a credential, which is masked wherever it turns up. */
  learn(secret: string): void {
    this.credentials.add(secret.trim());
  }

  /** Learns a secret from a variable or a document. */
  learnValue(secret: string): void {
    this.values.add(secret.trim());
  }

  /** Learns as much of a variable as its name or shape marks as secret. */
  learnVariable(name: string, value: string): void {
    // An escaped value can repeat the name, which its fragments would then mask.
    if (name.length >= FRAGMENT_LENGTH && value.includes(`${name}=`)) this.keepReadable(name);
    for (const secret of secretsIn(name, value.trim())) this.learnValue(secret);
  }

  /** Keeps an id, a name or a domain that a provider lists readable, even if a variable or document contains it. */
  keepReadable(name: string): void {
    this.names.add(name);
  }

  /** Keeps the names that `reader` collected readable, replacing those from the previous read of the same list. */
  keepListReadable(list: string, reader: Redactor): void {
    this.listed.set(list, reader.names);
  }

  /** Whether the text contains a known secret. */
  recognises(text: string): boolean {
    return this.secretSpans(text, undefined).length > 0;
  }

  /** Redacts text that may mix provider output with caller input, such as a message or a plan. */
  text(text: string): string {
    return this.value(text);
  }

  /** As `text`, for every string in a JSON value, keys included. */
  value<Value>(value: Value): Value {
    return this.redact(value, { sources: [this.echoes] });
  }

  /** As `value`, for what other callers will read. A whole secret is masked even where this caller wrote it. */
  stored<Value>(value: Value): Value {
    return this.redact(value, { sources: [this.echoes], onlyFragments: true });
  }

  /**
   * Redacts pure provider output, such as a log or a record, regardless of the call's arguments. Pass `request` for a
   * reply that may quote its request.
   */
  output<Value>(value: Value, request?: Echoes): Value {
    return this.redact(value, request && { sources: [request, this.echoes] });
  }

  /** Masks the fields that `isSecret` declares, and learns them. `at` is where `value` sits in its document. */
  fields(value: unknown, isSecret: SecretFieldRule, at: FieldPath = []): unknown {
    let learnt = 0;
    const hide = (item: unknown, name: string): unknown => {
      if (Array.isArray(item)) return item.map((element) => hide(element, name));
      if (isJsonObject(item)) return mapValues(item, (inner, key) => hide(inner, key));
      if (item === null || item === undefined || item === "" || typeof item === "boolean") return item;
      if (learnt++ < MAX_LEARNT_PER_VALUE) this.learnVariable(name, String(item));
      return MASK;
    };
    const walk = (item: unknown, path: FieldPath): unknown => {
      if (Array.isArray(item)) return item.map((element, index) => walk(element, [...path, index]));
      if (!isJsonObject(item)) return item;
      return mapValues(item, (inner, key) => {
        const innerPath = [...path, key];
        return isSecret(innerPath, item) ? hide(inner, variableName(key, item)) : walk(inner, innerPath);
      });
    };
    const insideSecret = at.some((_, index) => isSecret(at.slice(0, index + 1), {}));
    return insideSecret ? hide(value, String(at.at(-1))) : walk(value, at);
  }

  private redact<Value>(value: Value, quoted: Quoted | undefined): Value;
  private redact(value: unknown, quoted: Quoted | undefined): unknown {
    // A long list repeats its keys, and many of its values.
    const masked = new Map<string, string>();
    const mask = (text: string) => {
      const result = masked.get(text) ?? maskPatterns(maskSpans(text, this.secretSpans(text, quoted)));
      masked.set(text, result);
      return result;
    };
    const walk = (item: unknown): unknown => {
      if (typeof item === "string") return mask(item);
      if (Array.isArray(item)) return item.map(walk);
      if (!isJsonObject(item) || item instanceof Revealed) return item;
      return Object.fromEntries(
        Object.entries(item).map(([key, inner]) => [isPlainKey(key) ? key : mask(key), walk(inner)]),
      );
    };
    return walk(value);
  }

  private secretSpans(text: string, quoted: Quoted | undefined): Span[] {
    const known = this.spansKnownTo(this.chain, text);
    const senders = this.chain.flatMap(({ ownSecrets }) => ownSecrets ?? []);
    return [
      ...(quoted && known.length > 0 ? withoutEchoes(text, known, quoted.sources) : known),
      ...(quoted?.onlyFragments ? known.filter(({ isFragment }) => !isFragment) : []),
      ...this.spansKnownTo(senders, text),
    ];
  }

  private spansKnownTo(redactors: Redactor[], text: string): Match[] {
    const credentials = redactors.flatMap((redactor) => redactor.credentials.find(text));
    const values = redactors.flatMap((redactor) => redactor.values.find(text));
    if (values.length === 0) return credentials;
    const lists = [...new Set([...this.chain, ...redactors])].flatMap(({ names, listed }) => [
      names,
      ...listed.values(),
    ]);
    const isInSecret = (part: string) => redactors.some((redactor) => redactor.values.holds(part));
    return [...credentials, ...withoutNames(text, values, lists, isInSecret)];
  }
}

/** In a record such as `{key, value}`, the key is the variable's name. */
export function variableName(field: string, owner: JsonObject): string {
  return /^(real_)?value$/.test(field) && typeof owner.key === "string" ? owner.key : field;
}

/** A weak password such as "status" must not rename the keys of a result. */
export function isPlainKey(key: string): boolean {
  return /^[a-z_]{1,30}$/.test(key);
}

import type { Context } from "../../../provider-api/context.ts";
import type { CopyOptions } from "../../../provider-api/environment-copy.ts";
import type { OutputRef } from "../../../provider-api/sequence.ts";
import { publishedBy } from "../api/addresses.ts";
import type { Member } from "./members.ts";
import { generateFor, generateLike, isOwnSecret } from "./own-secrets.ts";
import {
  aliasesOf,
  aliasPattern,
  findTrace,
  hostPattern,
  passwordsOf,
  secretPattern,
  type Trace,
} from "./traces.ts";

/** A data store outside Coolify may need no password. One behind a copied domain is still the original's, on its server. */
const OTHER_DATA_STORE = new RegExp(
  String.raw`(?:\b(?:postgres|mysql|mariadb|mongodb|redis|amqp|nats|clickhouse)[\w+]*://(?:[^\s/]*@)?(?![^\s/]*@)|` +
    String.raw`^(?:DB|DATABASE|PG|POSTGRES|MYSQL|MONGO|REDIS)\w*HOST=)(?!localhost|127\.|__copy_|[$/]|$)`,
  "im",
);

type Replacement = [pattern: RegExp, by: string];

export interface Rewritten {
  /** Has a placeholder for each id and password that Coolify has yet to make. */
  text: string;
  /** The text without its placeholders and new secrets. */
  remainder: string;
  /** What it still holds of the original. */
  trace?: string;
}

/** The name of the step that creates a workload's copy. */
export function stepNameOf({ kind, row }: Member): string {
  return `copy of ${kind} ${row.name}`;
}

/** Turns text that leads to the original's workloads into text that leads to their copies. */
export class Rewriter {
  private readonly placeholders = new Map<string, Omit<OutputRef, "into">>();
  /** New secrets by the value that they replace, so that two variables that agreed still do. */
  private readonly secrets = new Map<string, string>();
  private readonly secretsByName = new Map<string, string>();
  private readonly addresses: Replacement[];
  private readonly ownDomains: string[];

  constructor(
    context: Context,
    private readonly copied: Member[],
    private readonly traces: Trace[],
    domains: CopyOptions["domains"],
  ) {
    this.ownDomains = [...domains.values()].map(({ domain }) => domain);
    this.addresses = [
      ...[...domains].map(([from, { domain }]): Replacement => [hostPattern(from), domain]),
      ...copied.flatMap((member) => this.addressesOf(context, member)),
    ];
    for (const { row, value, secrets } of copied.flatMap(({ variables }) => variables)) {
      if (!value || row.is_preview || !secrets.includes(value) || !isOwnSecret(row.key, value)) continue;
      const fresh = this.secrets.get(value) ?? generateLike(value);
      this.secrets.set(value, fresh);
      this.secretsByName.set(row.key, fresh);
    }
  }

  /** A new value for an application's own secret whose old value is hidden. */
  secretNamed(name: string): string {
    const fresh = this.secretsByName.get(name) ?? generateFor(name);
    this.secretsByName.set(name, fresh);
    return fresh;
  }

  /** The names of the applications' own secrets that have got a new value so far. */
  get renewed(): string[] {
    return [...this.secretsByName.keys()];
  }

  /** `owner` is the workload that has the text. */
  rewrite(owner: Member, name: string, value: string): Rewritten {
    const own = isOwnSecret(name, value) && this.secrets.get(value);
    if (own) return { text: own, remainder: "" };
    const replacements = [
      ...this.passwordsFor(owner, value),
      ...[...this.secrets].map(([old, fresh]): Replacement => [secretPattern(old), fresh]),
      ...this.addresses,
    ];
    const line = replacements.reduce(
      (text, [pattern, by]) => text.replace(pattern, () => by),
      `${name}=${value}`,
    );
    const text = line.slice(line.indexOf("=") + 1);
    const added = [...this.placeholders.keys(), ...this.secrets.values()];
    const remainder = added.reduce((rest, each) => rest.replaceAll(each, ""), text);
    const trace =
      findTrace(this.traces, `${name}=${remainder}`, this.ownDomains) ??
      (OTHER_DATA_STORE.test(line) ? "the address of a database or a queue that is not copied" : undefined);
    return { text, remainder, trace };
  }

  /** The outputs of earlier steps that fill in the placeholders of a rewritten text. */
  takesOf(text: string, into: OutputRef["into"]): OutputRef[] {
    return [...this.placeholders]
      .filter(([placeholder]) => text.includes(placeholder))
      .map(([replaces, source]) => ({ ...source, into, replaces }));
  }

  private placeholder(member: Member, secret?: string): string {
    const text = `__copy_${this.copied.indexOf(member)}_${secret?.replace(".", "_") ?? "id"}__`;
    this.placeholders.set(text, { from: stepNameOf(member), ...(secret && { secret }) });
    return text;
  }

  /** The copy publishes no port, so a database's public address becomes its private one. */
  private addressesOf(context: Context, member: Member): Replacement[] {
    const { row } = member;
    const id = this.placeholder(member);
    const port = /@[^@]*:(\d+)[^@]*$/.exec(String(row.internal_db_url))?.[1];
    const published = port ? publishedBy(context, row) : [];
    return [
      ...published.map((address): Replacement => [hostPattern(address), `${id}:${port}`]),
      ...aliasesOf(row).map((alias): Replacement => [aliasPattern(alias), id]),
      [hostPattern(row.uuid), id],
    ];
  }

  /** Two databases can have one password. It is then taken for that of the one that the text, or else its owner, names. */
  private passwordsFor(owner: Member, value: string): Replacement[] {
    const closeness = ({ row: { uuid } }: Member) =>
      value.includes(uuid) ? 2 : Number(owner.variables.some((variable) => variable.value?.includes(uuid)));
    return this.copied
      .filter(({ kind }) => kind === "database")
      .toSorted((one, other) => closeness(other) - closeness(one))
      .flatMap((database) =>
        passwordsOf(database).map(
          ([field, password]): Replacement => [secretPattern(password), this.placeholder(database, field)],
        ),
      );
  }
}

import type { Context } from "../../../provider-api/context.ts";
import { domainsOf, publishedBy } from "../api/addresses.ts";
import type { Workload } from "../api/workloads.ts";
import { record } from "../builders/request.ts";
import type { Listed, Member } from "./members.ts";

/** A shorter secret, such as "postgres", is also an ordinary word. It only counts where a password stands. */
const DISTINCT_LENGTH = 12;

/** Something that leads to the original environment. Patterns are matched against `NAME=value`. */
export interface Trace {
  /** Completes "It holds …". */
  what: string;
  pattern: RegExp;
}

const escaped = (text: string) => text.replace(/[^\w]/g, "\\$&");

export function secretPattern(secret: string): RegExp {
  const forms = [...new Set([secret, encodeURIComponent(secret.toWellFormed())])].map(escaped).join("|");
  if (secret.length >= DISTINCT_LENGTH) return new RegExp(forms, "g");
  return new RegExp(
    `(?<=:)(?:${forms})(?=@)|(?<=(?:pass|password|pwd|secret)=)(?:${forms})(?![^\\s;&"'])`,
    "gi",
  );
}

/** Matches an id, a domain or `host:port`, but no longer name that starts or ends with it. */
export function hostPattern(host: string): RegExp {
  return new RegExp(`(?<![a-z\\d-]\\.?)${escaped(host)}(?![a-z\\d-]|\\.[a-z\\d])`, "gi");
}

/** A name in a container network, such as "api", is also an ordinary word. It only counts where a host stands. */
export function aliasPattern(alias: string): RegExp {
  const name = escaped(alias);
  return new RegExp(
    `(?<=//|@|(?:host|hostname|addr|address|server)=)${name}(?![\\w.@-])|(?<=[=,])${name}(?=:\\d)`,
    "gi",
  );
}

export function aliasesOf(row: Workload): string[] {
  const names = [
    row.custom_network_aliases,
    record.catch({}).parse(row.settings).custom_internal_name,
  ].flat();
  return names.flatMap((list) => (typeof list === "string" ? (list.match(/[\w.-]+/g) ?? []) : []));
}

/** A database's passwords, by the field or variable that `readSecretField` reads each from. */
export function passwordsOf({ row, variables }: Member): [field: string, password: string][] {
  const redis = variables.find((variable) => variable.row.key === "REDIS_PASSWORD")?.value;
  const fields = redis
    ? [["env.REDIS_PASSWORD", redis]]
    : Object.entries(row).filter(([name]) => name.endsWith("_password"));
  return fields.flatMap(([field, value]) =>
    typeof value === "string" && value ? [[String(field), value]] : [],
  );
}

/** All that leads to an environment's workloads, and to any `outsiders` but through their public domains. */
export function tracesOf(
  context: Context,
  members: Member[],
  outsiders: Listed[],
  domains: string[],
): Trace[] {
  const addresses = [...members, ...outsiders].flatMap(({ kind, row }) => {
    const what = `the address of the ${kind} ${row.name}`;
    return [
      { what, pattern: new RegExp(escaped(row.uuid), "g") },
      ...publishedBy(context, row).map((address) => ({ what, pattern: hostPattern(address) })),
      ...aliasesOf(row).map((alias) => ({ what, pattern: aliasPattern(alias) })),
    ];
  });
  const names = [...members.flatMap(({ row }) => domainsOf(row)), ...domains].map((domain) => ({
    what: `the domain ${domain}`,
    pattern: new RegExp(`(?<![a-z\\d-])${escaped(domain.replace("*.", ""))}(?![a-z\\d-]|\\.[a-z\\d])`, "gi"),
  }));
  const secrets = members.flatMap((member) =>
    [
      ...(member.kind === "database" ? passwordsOf(member).map(([, password]) => password) : []),
      ...member.variables.flatMap((variable) => variable.secrets),
    ].map((secret) => ({ what: `a secret of ${member.row.name}`, pattern: secretPattern(secret) })),
  );
  return [...addresses, ...names, ...secrets];
}

/** What a text holds of the original, apart from the copy's `own` domains, which may be below the original's. */
export function findTrace(traces: Trace[], text: string, own: string[]): string | undefined {
  const rest = own.reduce((left, domain) => left.replace(hostPattern(domain), ""), text);
  return traces.find(({ pattern }) => rest.search(pattern) >= 0)?.what;
}

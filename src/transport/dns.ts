import dns from "node:dns/promises";
import { codeOf, messageOf } from "../core/problem.ts";

const TIMEOUT_MS = 2000;
const NO_SUCH_RECORD = ["ENOTFOUND", "ENODATA"];

export type DnsAnswer =
  { state: "found"; addresses: string[] } | { state: "missing" } | { state: "failed"; detail: string };

/** Looks up a name's addresses on these DNS servers or, if there are none, with the system's resolver. */
export async function queryDns(servers: readonly string[], name: string): Promise<DnsAnswer> {
  const answers = await Promise.allSettled(queriesFor(servers, name));
  const addresses = answers.flatMap((answer) => (answer.status === "fulfilled" ? answer.value : []));
  if (addresses.length > 0) return { state: "found", addresses };

  const codes = answers.flatMap((answer) =>
    answer.status === "rejected" ? (codeOf(answer.reason) ?? messageOf(answer.reason)) : [],
  );
  const detail = codes.find((code) => !NO_SUCH_RECORD.includes(code));
  return detail ? { state: "failed", detail } : { state: "missing" };
}

function queriesFor(servers: readonly string[], name: string): Promise<string[]>[] {
  if (servers.length === 0) {
    return [dns.lookup(name, { all: true }).then((found) => found.map(({ address }) => address))];
  }
  const resolver = new dns.Resolver({ timeout: TIMEOUT_MS, tries: 2 });
  resolver.setServers([...servers]);
  return [resolver.resolve4(name), resolver.resolve6(name)];
}

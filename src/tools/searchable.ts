import type { Operation } from "../catalog/operation.ts";
import type { Discovery } from "../catalog/provider.ts";
import { Problem, toProblem, UpstreamProblem } from "../core/problem.ts";
import type { Unchecked } from "../core/result.ts";
import type { Link } from "../engine/link.ts";
import { withinReach } from "../engine/operation-rules.ts";
import type { Scope } from "../engine/scope.ts";
import type { StackOperation } from "../stack/operation.ts";
import { stackOperationsIn } from "./stack-operation.ts";

interface Searchable {
  operations: (Operation | StackOperation)[];
  /** Why no connection can run an operation, by id. */
  unavailable: Map<string, string>;
  unchecked: Unchecked[];
}

interface Share extends Discovery {
  unchecked?: Unchecked;
}

/** What the caller's connections can do, or one provider's share of it. */
export async function catalogOf(
  scope: Scope,
  query: string,
  provider: string | undefined,
): Promise<Searchable> {
  const links = linksSearched(await scope.linksFor(), query, provider);
  const shares = await Promise.all(links.map((link) => shareOf(scope, link, links.length === 1)));
  const unchecked = shares.flatMap((share) => share.unchecked ?? []);
  const provided = shares.flatMap(({ operations }) => operations);
  if (provided.length === 0 && unchecked[0] && unchecked.length === shares.length) {
    const { reason = "upstream_error" } = unchecked[0];
    throw new UpstreamProblem(reason, unchecked.map(({ message }) => message).join(" "));
  }

  const unavailable = new Map(shares.flatMap((share) => Object.entries(share.unavailable ?? {})));
  for (const share of shares) {
    for (const { id } of share.operations) if (!share.unavailable?.[id]) unavailable.delete(id);
  }
  const overAll = provider === undefined || provider === "stack" ? await stackOperationsIn(scope) : [];
  const operations = [...provided, ...overAll.filter(({ id }) => withinReach(scope.caller.reach, id))];
  return { operations, unavailable, unchecked };
}

/** An id names its connections, so that no other server is started or waited for. */
function linksSearched(all: Link[], query: string, provider: string | undefined): Link[] {
  const links = all.filter(({ connection }) => provider === undefined || connection.provider === provider);
  if (links.length === 0 && provider !== "stack") {
    const configured = new Set([...all.map(({ connection }) => connection.provider), "stack"]);
    throw new Problem(
      "not_configured",
      `No connection has the provider "${provider}". Configured: ${[...configured].join(", ")}.`,
    );
  }
  const named = links.filter((link) => link.operation(query) || link.mayDiscover(query));
  return named.length > 0 ? named : links;
}

async function shareOf(scope: Scope, link: Link, alone: boolean): Promise<Share> {
  const permitted = (operations: Operation[]) => operations.filter(({ id }) => scope.rules(link).permits(id));
  const own = permitted(link.provider.operations);
  try {
    // Where there is nothing else to answer with, a slow start is worth waiting for.
    const found = await (alone && own.length === 0 ? link.discovered?.read() : link.discovered?.readSoon());
    return { ...found, operations: [...own, ...permitted(found?.operations ?? [])] };
  } catch (error) {
    const { reason, message } = toProblem(error);
    return { operations: own, unchecked: { source: link.name, reason, message } };
  }
}

import * as z from "zod";
import { Problem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import type { Scope } from "../engine/scope.ts";
import { submit } from "../engine/submit.ts";
import { readTarget, resolveTarget } from "../engine/targets.ts";
import { defineTool, text, writeOptions } from "./tool.ts";
import { onlyLink } from "./write-targets.ts";

/** `host:port`, a URL or a Unix socket. What may be done with each is the proxy's decision. */
const ADDRESS = /^[^\s/]+:\d+$|^[a-z0-9]+:\/\/|^unix\//i;

export const expose = defineTool({
  name: "expose",
  needs: "write",
  service: "expose",
  description: "Route a domain through a proxy, then probe it. Safe to repeat.",
  positional: ["domain", "to"],
  args: z.strictObject({
    domain: text,
    to: text.describe("a target or host:port"),
    via: text.optional().describe("the proxy's connection"),
    ...writeOptions,
  }),

  run: (scope, args) =>
    submit(scope, "expose", args, async () => {
      const proxies = (await scope.linksFor(args.via)).filter(({ provider }) => provider.expose);
      const link = onlyLink(proxies, "route a domain", "via");
      scope.require(link, "write", "expose");
      const { address, dangers } = await destinationOf(scope, args.to);
      const call = link.provider.expose?.(args.domain, address);
      return { steps: call ? [{ link, ...call, dangers }] : [] };
    }),
});

async function destinationOf(scope: Scope, to: string): Promise<{ address: string; dangers?: string[] }> {
  if (ADDRESS.test(to) && !parseRef(to)) return { address: to };

  const target = await resolveTarget(scope, to, { forWrite: true });
  const { endpoint, kind } = (await readTarget(scope, target)).resource;
  if (!endpoint) {
    throw new Problem(
      "unsupported",
      `${target.ref} publishes no port that the proxy could reach. Pass "to" as host:port, as the proxy sees it.`,
    );
  }
  // A database may listen on any port, so the proxy cannot always tell.
  return {
    address: endpoint,
    dangers: kind === "database" ? [`Routes a domain to the database ${target.ref}.`] : [],
  };
}

import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import { loadTopology } from "../../engine/queries/load-topology.ts";
import { resolveTarget, resolveWithin } from "../../engine/resolve/targets.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../../engine/runtime/connection-handle.ts";
import type { StepRequest } from "../../engine/steps/types.ts";
import type { EnvironmentCopy, EnvironmentSource } from "../../provider-api/environment-copy.ts";
import { parseDomain } from "../../provider-kit/addresses.ts";
import type { Topology } from "../../topology/graph.ts";
import { recordsTo } from "../destination.ts";
import { defineWorkflow } from "../operation.ts";
import { chooseDomains } from "./domains.ts";

const text = z.string().min(1);

const ARGS = z.strictObject({
  project: text,
  name: z
    .string()
    .regex(/^[a-z\d][a-z\d-]{1,30}[a-z\d]$/, "Use 3 to 32 lower-case letters, digits and hyphens")
    .optional()
    .describe("Of the new environment. By default staging"),
  domain: text
    .optional()
    .describe("The copy's. Several sites get names below it. By default shop-staging.example.com"),
  variables: z
    .record(z.string(), z.string())
    .meta({ secret: true, description: "The copy's own values, such as test keys, by NAME or app/NAME" })
    .optional(),
  only: z
    .array(text)
    .min(1)
    .optional()
    .describe("The resources to copy, with their databases. By default all"),
  environment: text.optional().describe("The one to copy. By default production"),
  branch: text.optional().describe("By default the original's"),
  server: text.optional().describe("By default the original's"),
  address: z.union([z.ipv4(), z.ipv6()]).optional().describe("For the records, if not the server's"),
});
type Args = z.infer<typeof ARGS>;

/** The records of one of the copy's domains, and the check of its site. */
type Records = Awaited<ReturnType<typeof recordsTo>>;

export const cloneEnvironment = defineWorkflow({
  id: "stack.clone_environment",
  summary: "Make a staging copy of a project's environment, with its own databases, secrets and domains",
  keywords:
    "workflow clone duplicate replicate mirror production test sandbox qa set up whole stack separate dev " +
    "isolated preprod uat demo twin replica entire second same",
  method: "POST",
  path: "/projects/{uuid}/environments",
  needs: ["coolify"],
  args: ARGS,

  async buildIntent(scope, args) {
    const { name = "staging", variables = {}, branch } = args;
    const { handle, source } = await readSource(scope, args);
    const server = args.server && (await findServer(scope, handle, args.server));
    const { topology } = await loadTopology(scope, { fresh: true });
    const names = chooseDomains(topology, source.applications, name, args.domain && parseDomain(args.domain));

    const records = new Map<string, Records>();
    for (const application of source.applications) {
      const ref = handle.ref("coolify_server", server ?? application.server);
      for (const domain of application.domains.flatMap((each) => names.get(each) ?? []))
        if (!records.has(domain))
          records.set(domain, await recordsTo(scope, topology, ref, domain, args.address));
    }
    const domains = new Map(
      [...names].map(([from, domain]) => [from, { domain, plain: records.get(domain)?.plain }]),
    );
    const routedDomains = routedTo(topology, source);
    const copy = await source.planCopy({ name, domains, routedDomains, variables, server, branch });

    const danger = `Runs the code and commands of ${source.name} a second time, with its variables that are no secrets.`;
    const steps: StepRequest[] = [
      ...copy.setUp.map((call, index) => ({ ...call, handle, ...(index === 0 && { dangers: [danger] }) })),
      { ...copy.check, handle },
      ...[...records.values()].flatMap((each) => each.steps),
      ...copy.starts.map((start) => ({ ...start.call, handle, awaits: siteCheck(start, records) })),
    ];
    const warnings = [...copy.warnings, ...[...records.values()].flatMap((each) => each.warnings)];
    return { title: `copy ${source.name} to ${name}`, steps, warnings };
  },
});

async function readSource(scope: CallScope, args: Args) {
  const { handle, kind, id } = await resolveTarget(scope, args.project, {
    forWrite: true,
    job: {
      name: "stack.clone_environment, which takes a project",
      suits: ({ readForCopy }) => Boolean(readForCopy),
    },
  });
  scope.require(handle, "write", "stack.clone_environment");
  scope.rules(handle).require(kind.operations.read);
  const only = args.only?.map((each) => parseRef(each)?.id ?? each);
  const source = await kind.readForCopy?.(scope.context(handle), id, { environment: args.environment, only });
  if (!source) throw new Problem("unsupported", `${args.project} has no environments.`);
  return { handle, source };
}

async function findServer(scope: CallScope, handle: ConnectionHandle, server: string): Promise<string> {
  const source = { handle, kind: handle.kind("coolify_server") };
  return (await resolveWithin(scope, source, parseRef(server)?.id ?? server, true)).id;
}

/** The domains of the other proxies' routes that lead to the original. */
function routedTo(topology: Topology, { members }: EnvironmentSource): string[] {
  const routes = members
    .flatMap((id) => topology.listeningAt(id))
    .flatMap((node) => topology.neededBy(node, "route"));
  return [...new Set(routes.flatMap(({ resource }) => resource.domains))];
}

function siteCheck({ site }: EnvironmentCopy["starts"][number], records: Map<string, Records>) {
  const check = site && records.get(site.domain)?.site;
  // A CDN is asked over HTTPS, whatever it sends to the origin.
  return check && { ...check, path: site.path, plain: site.plain && !check.proxied };
}

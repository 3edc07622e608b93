import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { present } from "../families/definition.ts";
import { update } from "../families/update.ts";
import { resolveNames } from "../workloads/lookups.ts";
import {
  applications,
  dangerOfRouting,
  domainsArgument,
  requireRepository,
  splitImage,
  withSchemes,
} from "./fields.ts";

const withoutProxy = z.object({ server: z.object({ proxy: z.object({ type: z.literal("NONE") }) }) });

export const updateApplication = update(applications, {
  id: "update_application",
  route: "PATCH /applications/{uuid}",
  summary: "Change an application's settings: domains, branch, image tag, ports, build, health check, limits",
  keywords:
    "edit configure rename app url memory cpu auto deploy basic auth labels commands https redirect buildpack nixpacks",
  args: { omit: ["instant_deploy"], set: { domains: domainsArgument.nullable().optional() } },
  async resolve(context, args) {
    requireRepository(args);
    return { ...(await resolveNames(context, args)), ...withSchemes(args), ...splitImage(args) };
  },
  assess(_, row, args, changed) {
    if (changed.includes("domains") && withoutProxy.safeParse(row.destination).success) {
      throw new Problem(
        "conflict",
        `The server of "${row.name}" runs no proxy, so Coolify would ignore domains. Give it a proxy first.`,
      );
    }
    const rerouted = changed.includes("domains") || changed.includes("ports_exposes");
    const domains = args.domains === undefined ? row.fqdn : args.domains;
    const erases = changed.includes("build_pack") && /^docker(file|compose)$/.test(String(row.build_pack));
    return {
      dangers: present([rerouted && dangerOfRouting(domains, args.ports_exposes ?? row.ports_exposes)]),
      irreversible: erases ? `Coolify erases what it stored for the ${row.build_pack} build.` : undefined,
    };
  },
  afterwards: "Running containers get the change with the next deployment.",
});

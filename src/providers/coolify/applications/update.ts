import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import { dropEmpty } from "../builders/definition.ts";
import { changesOf, compareFields } from "../builders/fields.ts";
import { update } from "../builders/update.ts";
import { resolveNames } from "../workloads/lookups.ts";
import { completeComposeDomains } from "./compose-domains.ts";
import { domainEditArguments, withDomainEdits } from "./domain-edits.ts";
import { dropsHiddenPorts, keptNoindex, mayKeepPort, portRemoval } from "./domain-ports.ts";
import {
  applications,
  dangerOfRouting,
  domainsArgument,
  RAW_LABELS,
  requireRepository,
  splitImage,
  withSchemes,
} from "./fields.ts";
import { LABEL_FIELDS } from "./labels/routes.ts";
import { planLabelUpdate } from "./labels/update.ts";
import { impliedByPort, movePortVariable, unmovedPorts } from "./ports.ts";
import { withTakeover } from "./takeover.ts";
import { applicationTiming } from "./timing.ts";

const PORTS_HIDDEN = "Coolify shows the port of a domain only to a token with read:sensitive.";
const DROPS_PORTS = `Each domain loses any port of its own, and leads to the first exposed one. ${PORTS_HIDDEN}`;
const KEEPS_PORTS = `A domain that stays keeps any port of its own. To remove that, set the same domains again. ${PORTS_HIDDEN}`;

const redirectArgument = z
  .strictObject({ to: z.string(), keep_path: z.boolean(), permanent: z.boolean() })
  .optional()
  .describe("Redirect add_domains to this URL. stack.redirect also writes the record");

const withoutProxy = z.object({ server: z.object({ proxy: z.object({ type: z.literal("NONE") }) }) });

const updateWhole = update(applications, {
  id: "update_application",
  route: "PATCH /applications/{uuid}",
  summary: "Change an application's settings: domains, branch, image tag, ports, build, health check, limits",
  keywords:
    "edit configure rename app url memory cpu auto deploy basic auth labels commands https redirect www apex buildpack nixpacks",
  args: {
    omit: ["instant_deploy"],
    set: {
      domains: domainsArgument.nullable().optional(),
      ...domainEditArguments,
      redirect_to: redirectArgument,
    },
  },
  async resolve(context, args) {
    requireRepository(args);
    if (args.redirect_to && !args.add_domains)
      throw new Problem("invalid_arguments", '"redirect_to" goes with "add_domains".');
    return { ...(await resolveNames(context, args)), ...withSchemes(args), ...splitImage(args) };
  },
  timing: applicationTiming,
  expand: movePortVariable,
  async steps(context, row, args) {
    const moved = impliedByPort(row, args);
    const implied = {
      ...moved,
      ...keptNoindex(row, { ...args, ...moved }),
      ...completeComposeDomains(row, args),
    };
    const whole = { ...args, ...implied };
    const { changed } = compareFields(applications.fields, pick(args, LABEL_FIELDS), row);
    const drops = dropsHiddenPorts(row, args);
    const labels = await planLabelUpdate(row, whole, drops ? [...changed, "domains"] : changed);
    const setsLabels = changesOf(applications.fields, pick(args, ["custom_labels"]), row).some(
      ({ after }) => after,
    );
    const planExtras = { ...(setsLabels && { rawDangers: [RAW_LABELS] }), ...labels.planExtras };
    const steps = await withTakeover(context, row, args, {
      ...labels,
      planExtras,
      implied: { ...implied, ...labels.implied },
      after: portRemoval(row, whole),
    });
    if (!drops) return steps;
    const dangers = [...(labels.planExtras?.dangers ?? []), DROPS_PORTS];
    return {
      ...steps,
      unproven: PORTS_HIDDEN,
      planExtras: { ...planExtras, dangers, unchanged: false },
    };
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
      dangers: dropEmpty([
        rerouted &&
          dangerOfRouting(
            domains,
            args.ports_exposes ?? row.ports_exposes,
            args.docker_registry_image_name ?? row.docker_registry_image_name,
          ),
      ]),
      warnings: dropEmpty([
        ...(changed.includes("ports_exposes") ? unmovedPorts(row, args) : []),
        changed.includes("domains") && mayKeepPort(row, args) && KEEPS_PORTS,
      ]),
      irreversible: erases ? `Coolify erases what it stored for the ${row.build_pack} build.` : undefined,
    };
  },
});

export const updateApplication = withDomainEdits("application", updateWhole);

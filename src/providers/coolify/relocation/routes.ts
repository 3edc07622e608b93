import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { WriteOperation } from "../../../provider-api/operation.ts";
import { idArgument } from "../api/ids.ts";
import { withDomainPorts } from "../applications/domain-ports.ts";
import { readLabels } from "../applications/labels/parse.ts";
import { networkOf } from "../applications/labels/update.ts";
import { updateApplication } from "../applications/update.ts";
import { updateState } from "../builders/update-check.ts";
import { readRecord } from "../workloads/resource-type.ts";

function requireLabels(row: JsonObject): string {
  const labels = readLabels(row);
  if (labels !== undefined) return String(labels ?? "");
  throw new Problem(
    "permission_denied",
    `This token cannot see the proxy labels of "${row.name}". Use a token with read:sensitive.`,
  );
}

/** The update that gives `copy` the routes of `source`. Routers and middlewares are named after the application's id. */
function routesLike(source: JsonObject, copy: JsonObject): JsonObject {
  const renamed = requireLabels(source)
    .replaceAll(String(source.uuid), String(copy.uuid))
    .replace(/^(traefik\.docker\.network|caddy_ingress_network)=(.*)$/gm, (line, key, network) =>
      network === networkOf(source) ? `${key}=${networkOf(copy)}` : line,
    );
  const unlisted = [source.noindex_domains ?? []].flat();
  return {
    uuid: copy.uuid,
    domains: source.fqdn || null,
    force_domain_override: true,
    ...(unlisted.length > 0 && { noindex_domains: unlisted }),
    ...(renamed && { custom_labels: renamed, as_given: true }),
  };
}

async function prepareCopy(context: Context, { uuid, from }: JsonObject) {
  const [stored, copy] = await Promise.all([
    readRecord(context, "application", { uuid: from }),
    readRecord(context, "application", { uuid }),
  ]);
  const source = await withDomainPorts(context, stored);
  const prepared = await updateApplication.prepare(context, routesLike(source, copy));
  return {
    ...prepared,
    title: `give application "${copy.name}" the domains and proxy labels of "${source.name}"`,
    // Labels can hold the hash of a password.
    diff: prepared.diff.map((each) => ({ ...each, secret: each.field === "custom_labels" })),
    dangers: [
      ...(prepared.dangers ?? []),
      `"${copy.name}" then answers for the domains of "${source.name}".`,
    ],
  };
}

/** Coolify gives a clone a generated domain and new labels, which drops custom ones such as an IP allow-list. */
const copyRoutes: WriteOperation = {
  ...updateApplication,
  id: "coolify.copy_application_routes",
  summary: "Give a clone the Traefik routers of its original, which keeps them too",
  keywords: undefined,
  args: z.strictObject({ uuid: idArgument("application"), from: idArgument("application") }),
  expand: undefined,
  idempotent: true,
  prepare: prepareCopy,
  async check(context, sent) {
    const { halfDone, ...check } = await updateApplication.check(context, sent);
    // Nothing is lost, since the original still has what is missing.
    return halfDone ? { ...check, message: "It has the domains, but not the labels yet." } : check;
  },
};

/**
 * An update keeps custom labels with a second request, and a crash between the two would lose them. This sends one, and
 * only its undo writes the labels.
 */
const releaseRoutes: WriteOperation = {
  ...updateApplication,
  id: "coolify.release_application_routes",
  summary: "Drop the Traefik routers of an original that its clone has replaced",
  keywords: undefined,
  args: z.strictObject({ uuid: idArgument("application") }),
  expand: undefined,
  async prepare(context, { uuid }) {
    const row = await readRecord(context, "application", { uuid });
    const labels = requireLabels(row);
    const prepared = await updateApplication.prepare(context, { uuid, domains: null });
    const state = updateState.parse(prepared.state);
    const withoutLabels = ({ custom_labels, ...fields }: JsonObject) => fields;
    return {
      ...prepared,
      title: `take the domains from application "${row.name}"`,
      diff: prepared.diff.filter(({ field }) => field !== "custom_labels"),
      dangers: [`Takes ${row.fqdn} from the application, with its proxy labels.`],
      unchanged: !row.fqdn,
      state: {
        ...state,
        args: withoutLabels(state.args),
        wanted: withoutLabels(state.wanted),
        before: row.fqdn ? { ...state.before, ...(labels && { custom_labels: labels }) } : {},
        overwritten: [],
      },
    };
  },
  undo: updateApplication.undo && {
    ...updateApplication.undo,
    // The clone still has the domains when an undo gives them back.
    calls: (sent) =>
      updateApplication.undo?.calls({ ...sent, args: { ...sent.args, take_over: true } }) ?? [],
  },
};

export const routeOperations = [copyRoutes, releaseRoutes];

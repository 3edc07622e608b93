import type { Context } from "../../provider-api/context.ts";
import type { ReportHooks } from "../../provider-api/report-hooks.ts";
import type { Resource } from "../../provider-api/resource.ts";
import { ROUTE_TYPES } from "./api/resource-types.ts";
import { requireAllRows } from "./reads/certificates.ts";

async function unusedCertificate({ kind, id, details }: Resource, context: Context) {
  // A managed certificate applies by domain, so nothing ever points at it.
  if (details.source === "managed") return undefined;
  const routes = await Promise.all(ROUTE_TYPES.map((type) => context.list(type.kind)));
  if (routes.flat().some(({ links }) => links.some((link) => link.kind === kind && link.id === id)))
    return undefined;
  await requireAllRows(context);
  return "used by no route";
}

const orphaned = ({ status }: Resource) => (status === "orphaned" ? "its server was deleted" : undefined);

export const reportHooks: Record<string, ReportHooks> = {
  ...Object.fromEntries(
    ROUTE_TYPES.map(({ kind }) => [kind, { idle: orphaned, removal: `caddyui.delete_${kind}` }]),
  ),
  certificate: { idle: unusedCertificate, removal: "caddyui.delete_certificate" },
};

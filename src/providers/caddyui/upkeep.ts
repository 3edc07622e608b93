import type { Context } from "../../catalog/context.ts";
import type { Resource } from "../../catalog/resource.ts";
import type { Upkeep } from "../../catalog/upkeep.ts";
import { ROUTE_FAMILIES } from "./api/families.ts";
import { requireAllRows } from "./reads/certificates.ts";

async function unusedCertificate({ kind, id, details }: Resource, context: Context) {
  // A managed certificate applies by domain, so nothing ever points at it.
  if (details.source === "managed") return undefined;
  const routes = await Promise.all(ROUTE_FAMILIES.map((family) => context.list(family.kind)));
  if (routes.flat().some(({ links }) => links.some((link) => link.kind === kind && link.id === id)))
    return undefined;
  await requireAllRows(context);
  return "used by no route";
}

const orphaned = ({ status }: Resource) => (status === "orphaned" ? "its server was deleted" : undefined);

export const upkeep: Record<string, Upkeep> = {
  ...Object.fromEntries(
    ROUTE_FAMILIES.map(({ kind }) => [kind, { idle: orphaned, removal: `caddyui.delete_${kind}` }]),
  ),
  certificate: { idle: unusedCertificate, removal: "caddyui.delete_certificate" },
};

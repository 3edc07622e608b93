import { ProviderProblem } from "../../../core/problem.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { ResourceDetail, ResourceKind } from "../../../provider-api/resource.ts";
import { FAMILIES, type ResourceType } from "../api/resource-types.ts";
import { findPlace, listEverywhere, readRow } from "../api/rows.ts";
import { type Place, readFleet } from "../api/servers.ts";
import { recordOf } from "../secrets.ts";
import { describeRow } from "./describe.ts";

const COLUMNS: Record<ResourceType["kind"], string[]> = {
  proxy_host: ["domains", "status", "upstream", "server"],
  redirection: ["domains", "status", "location", "server"],
  raw_route: ["name", "status", "domains", "server"],
  certificate: ["name", "status", "domains", "expires_at", "server"],
};

const NOTES: Record<Place["standing"], string | undefined> = {
  managed: undefined,
  external: "Its server is external: CaddyUI stores this and never sends it to Caddy.",
  orphaned: "Its server has been deleted from CaddyUI, so no Caddy is sent this.",
  unknown: "This token cannot see its server, so it may be orphaned or only stored.",
};

export async function readDetail(
  context: Context,
  family: ResourceType,
  id: string,
): Promise<ResourceDetail> {
  const row = await readRow(context, family, id);
  const found = await valueOrProblem(
    readFleet(context).then((fleet) => findPlace(context, family, row, fleet)),
  );
  const full = recordOf(row);
  if (found instanceof ProviderProblem) {
    return {
      resource: describeRow({ family, row }),
      full,
      note: `Its server is not known: ${found.message}`,
    };
  }
  return {
    resource: describeRow({ family, row, place: found }),
    full,
    note: NOTES[found?.standing ?? "unknown"],
  };
}

function controlsOf({ kind }: ResourceType): ResourceKind["control"] {
  if (kind === "certificate") return undefined;
  const maintenance = (on: boolean) => (id: string) => ({
    operation: "caddyui.set_maintenance",
    args: { id, maintenance: on },
  });
  return {
    enable: (id) => ({ operation: `caddyui.enable_${kind}`, args: { id } }),
    disable: (id) => ({ operation: `caddyui.disable_${kind}`, args: { id } }),
    ...(kind === "proxy_host" && { maintenance_on: maintenance(true), maintenance_off: maintenance(false) }),
  };
}

export const rowKinds = FAMILIES.map(
  (family): ResourceKind => ({
    kind: family.kind,
    describesDomains: family.kind === "certificate",
    columns: COLUMNS[family.kind],
    operations: { list: `caddyui.list_${family.kind}s`, read: `caddyui.get_${family.kind}` },
    list: async (context) => (await listEverywhere(context, [family])).map(describeRow),
    read: (context, id) => readDetail(context, family, id),
    control: controlsOf(family),
  }),
);

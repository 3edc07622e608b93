import type { Context } from "../../catalog/context.ts";
import { type Examination, type Fault, type Role, writeCall } from "../../catalog/estate.ts";
import type { Resource } from "../../catalog/resource.ts";

function siteFaults({ name, status, wiring }: Resource): Fault[] {
  if (status !== "shadowed") return [];
  const [to] = wiring?.upstreams ?? [];
  return [
    {
      evidence: `No request reaches the route for ${name}: an earlier route, such as a catch-all, takes them all.`,
      fix: to
        ? writeCall({ operation: "caddy.add_proxy", args: { domain: name, to } })
        : { tool: "read_operation", args: { operation: "caddy.list_sites" } },
    },
  ];
}

/** Caddy knows a backend's health only where the site has it checked. */
async function examine(context: Context, { wiring }: Resource): Promise<Examination> {
  const own = (await context.list("upstream")).filter(({ id }) => wiring?.upstreams?.includes(id));
  const down = own.filter(({ status }) => status === "unhealthy").map(({ id }) => id);
  return { wiring: { down } };
}

export const roles: Record<string, Role> = {
  site: {
    part: "route",
    faults: siteFaults,
    examine,
    examinedForFree: true,
    repoint: ({ id }, from, to) => ({ operation: "caddy.update_proxy", args: { site: id, from, to } }),
  },
};

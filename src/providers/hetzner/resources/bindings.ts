import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { readDisplayName } from "../api/display-names.ts";
import { idArgument } from "../api/resource-type.ts";
import { type Binding, bindingText } from "./network-rows.ts";
import { servers } from "./server-row.ts";

const serverById = z.strictObject({ id: z.int(), ip: z.string().optional() });

/** A server's name, ref or id, or Hetzner's own form. */
export const serverArgument = z.union([idArgument("server"), serverById]);

/** The resources that a firewall applies to: servers by name, ref or id, or Hetzner's own forms. */
export const bindingsArgument = z.array(
  z.union([
    idArgument("server"),
    z.strictObject({ type: z.literal("server"), server: serverById.omit({ ip: true }) }),
    z.strictObject({
      type: z.literal("label_selector"),
      label_selector: z.strictObject({ selector: z.string().min(1) }),
    }),
  ]),
);

/** Converts a firewall's `apply_to` or `remove_from` to Hetzner's form. */
export function toBindings(given: z.output<typeof bindingsArgument> = []) {
  return given.map((each) =>
    typeof each === "string" ? { type: "server", server: { id: Number(each) } } : each,
  );
}

/** Names servers, label selectors and IPs for a title. */
export async function nameBindings(context: Context, bindings: Binding[]): Promise<string> {
  const names = bindings.map((each) =>
    each.server ? readDisplayName(context, servers, String(each.server.id)) : bindingText(each),
  );
  return (await Promise.all(names)).join(", ");
}

import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { idOf } from "../api/resource-type.ts";
import { readName } from "../builders/definition.ts";
import { type Binding, binding, bindingText } from "./network-rows.ts";
import { servers } from "./server-row.ts";

const serverById = z.strictObject({ id: z.int(), ip: z.string().optional() });

/** A server's name, ref or id, or Hetzner's own form. */
export const serverArgument = z.union([idOf("server"), serverById]);

/** What a firewall applies to: servers by name, ref or id, or Hetzner's own forms. */
export const bindingsArgument = z.array(
  z.union([
    idOf("server"),
    z.strictObject({ type: z.literal("server"), server: serverById.omit({ ip: true }) }),
    z.strictObject({
      type: z.literal("label_selector"),
      label_selector: z.strictObject({ selector: z.string().min(1) }),
    }),
  ]),
);

export function asServer(given: unknown): unknown {
  return typeof given === "string" ? { id: Number(given) } : given;
}

export function bindingsIn(given: unknown): Binding[] {
  return bindingsArgument
    .default([])
    .parse(given)
    .map((each) =>
      binding.parse(typeof each === "string" ? { type: "server", server: asServer(each) } : each),
    );
}

/** For a title. */
export async function nameBindings(context: Context, bindings: Binding[]): Promise<string> {
  const names = bindings.map((each) =>
    each.server ? readName(context, servers, each.server.id) : bindingText(each),
  );
  return (await Promise.all(names)).join(", ");
}

import * as z from "zod";
import type { NextCall } from "../../../../core/result.ts";
import { type Call, writeCall } from "../../../../provider-api/call.ts";
import type { Context } from "../../../../provider-api/context.ts";

export const containerArgument = z.string().min(1).meta({ kind: "container" });
export const projectArgument = z.string().min(1).meta({ kind: "compose_project" });
export const networkArgument = z.string().min(1).meta({ kind: "docker_network" });

/** Suggests a write on this connection. Two hosts can have containers of the same name. */
export function suggestWrite({ connection }: Context, call: Call): NextCall {
  const { tool, args } = writeCall(call);
  return { tool, args: { ...args, connection: connection.name } };
}

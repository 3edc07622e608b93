import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { SERVER_KIND } from "../api/arguments.ts";
import { getOne, wrapped } from "../api/replies.ts";

export const serverReply = wrapped(
  "server",
  z.looseObject({
    server_number: z.number(),
    server_name: z.string().nullish(),
    server_ip: z.string().nullish(),
    server_ipv6_net: z.string().nullish(),
    status: z.string().optional(),
    ip: z.array(z.string()).nullish(),
    subnet: z.array(z.looseObject({ ip: z.string(), mask: z.union([z.string(), z.number()]) })).nullish(),
  }),
);
export type Server = z.infer<typeof serverReply>;

export function readServer(context: Context, server_number: string): Promise<Server> {
  return getOne(context, "/server/{server_number}", { server_number }, serverReply);
}

export function serverRef(context: Context, number: string | number): string {
  return context.ref(SERVER_KIND, String(number));
}

export function serverLabel(number: string, name: string | null | undefined): string {
  return name ? `server ${name} (${number})` : `server ${number}`;
}

/** Reads a server to name it in a title, so that nobody has to approve a bare number. */
export async function readServerLabel(context: Context, number: string): Promise<string> {
  return serverLabel(number, (await readServer(context, number)).server_name);
}

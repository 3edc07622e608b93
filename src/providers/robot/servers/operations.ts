import * as z from "zod";
import { callTo } from "../../../provider-api/call.ts";
import { byServer, noArgs, text } from "../api/arguments.ts";
import { listRead, recordRead } from "../api/reads.ts";
import { defineEdit } from "../builders/edit.ts";
import { readServer, serverLabel, serverRef } from "./record.ts";

export const serverOperations = [
  listRead({
    id: "robot.list_servers",
    summary: "List dedicated servers with product, data centre and addresses",
    keywords: "bare metal root machines inventory",
    path: "/server",
    args: noArgs,
    wrapper: "server",
  }),
  recordRead({
    id: "robot.get_server",
    summary: "Get one dedicated server and the features that it has",
    keywords: "bare metal show inspect details",
    path: "/server/{server_number}",
    args: byServer,
    wrapper: "server",
  }),
  defineEdit({
    id: "robot.rename_server",
    summary: "Rename a dedicated server",
    keywords: "name label update",
    method: "POST",
    path: "/server/{server_number}",
    effect: "write",
    args: byServer.extend({ server_name: text }),
    noun: "server",
    value: z.object({ server_name: z.string() }),
    read: async (context, { server_number }) => ({
      server_name: (await readServer(context, server_number)).server_name ?? "",
    }),
    propose: (before, { server_number, server_name }, context) => ({
      title: `rename ${serverLabel(server_number, before.server_name)} to ${server_name}`,
      target: serverRef(context, server_number),
      after: { server_name },
      irreversible: before.server_name ? undefined : "The server had no name, and a name cannot be removed.",
    }),
    inverse: ({ server_name }, { server_number }) => [
      callTo("robot.rename_server", { server_number, server_name }),
    ],
  }),
];

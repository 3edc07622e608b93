import * as z from "zod";
import { Problem, ProviderProblem } from "../../../core/problem.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead } from "../../../provider-api/operation.ts";
import { fetchJson } from "../api/client.ts";
import { NO_SUCH_ROUTE } from "../api/dialect.ts";
import { CERTIFICATE, RESOURCE_TYPES, textOf } from "../api/resource-types.ts";
import { idArgument, listEverywhere, locateRow, seesAllRows } from "../api/rows.ts";
import { serverArgument } from "../api/servers.ts";
import { describeRow } from "../resources/describe.ts";
import { summaryOf } from "./inventory.ts";

export async function requireAllRows(context: Context): Promise<void> {
  if (await seesAllRows(context)) return;
  throw new Problem(
    "permission_denied",
    "Unused certificates cannot be found, because this token does not list other users' hosts. Use an admin's token.",
  );
}

const listUnused = defineRead({
  id: "caddyui.list_unused_certificates",
  summary: "List the uploaded certificates that no host or route on any server uses",
  keywords: "find_unused_certificates ssl tls cleanup stale unreferenced",
  method: "GET",
  path: CERTIFICATE.path,
  args: z.strictObject({ server_id: serverArgument }),
  async run(context, { server_id }) {
    // A host may point at a certificate of another server.
    const [rows] = await Promise.all([listEverywhere(context, RESOURCE_TYPES), requireAllRows(context)]);
    const used = new Set(rows.map(({ row }) => row.certificate_id));
    return (
      rows
        .filter(({ type, server }) => type === CERTIFICATE && (!server_id || server.id === Number(server_id)))
        // A managed certificate applies by domain, so nothing ever points at it.
        .filter(({ row }) => ["pem", "path"].includes(textOf(row, "source") || "pem") && !used.has(row.id))
        .map((stored) => summaryOf(context, describeRow(stored)))
    );
  },
});

const getStatus = defineRead({
  id: "caddyui.get_certificate_status",
  summary: "Show whether a managed (ACME DNS) certificate is issued and renewing, on each server",
  keywords: "managed_certificate_status wildcard lets encrypt renewal expiry ssl tls",
  method: "GET",
  path: "/certificates/{id}/managed-status",
  args: z.strictObject({ id: idArgument(CERTIFICATE), server_id: serverArgument }),
  async run(context, args) {
    const { row, server } = await locateRow(context, CERTIFICATE, args);
    if (row.source !== "managed") {
      throw new Problem(
        "invalid_arguments",
        `Certificate ${row.id} is not a managed one. caddyui.get_certificate shows the expiry of an uploaded one.`,
      );
    }
    const status = await valueOrProblem(
      fetchJson(
        context,
        {
          method: "GET",
          path: "/certificates/{id}/managed-status",
          params: { id: row.id },
          serverId: server.id,
        },
        z.object({ servers: z.array(z.looseObject({})).nullable() }),
      ),
    );
    if (!(status instanceof ProviderProblem)) return status.servers ?? [];
    if (status.code !== NO_SUCH_ROUTE) throw status;
    throw new Problem("unsupported", "The status of a managed certificate needs CaddyUI 2.17.2 or later.");
  },
});

export const certificateReads = [listUnused, getStatus];

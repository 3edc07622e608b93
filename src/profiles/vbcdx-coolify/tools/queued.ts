import * as z from "zod";
import { undefinedOn } from "../../../core/tolerate.ts";
import { listOf, text } from "../../../providers/coolify/api/shapes.ts";
import { lacksAbility } from "../../../providers/coolify/dialect.ts";
import type { Api } from "../wire.ts";

/** Each row includes its whole build log, and a reply is limited to 2 MiB. */
const HISTORY_ROWS = 5;

const row = z.object({
  deployment_uuid: z.string(),
  status: z.string(),
  pull_request_id: z.coerce.number().nullish(),
});

export const queuedReply = z.object({ deployment_uuid: text, message: text });
export type QueuedReply = z.infer<typeof queuedReply>;

export interface Queued {
  deployment_uuid?: string;
  message?: string;
}

/** Coolify drops a request if an identical deployment is under way. */
export function isSkipped(message: string | null | undefined): boolean {
  return /already queued/i.test(message ?? "");
}

export function readDeployment(api: Api, uuid: string) {
  return api.get({ path: "/deployments/{uuid}", params: { uuid } }, row);
}

/**
 * Reads the deployment that a reply names. Undefined if Coolify never stored that id. A token that cannot read has to
 * trust the reply, unless `mustVerify` is set.
 */
export async function readStoredDeployment(
  api: Api,
  reply: QueuedReply,
  mustVerify = false,
): Promise<Queued | undefined> {
  const { deployment_uuid, message } = reply;
  if (!deployment_uuid || isSkipped(message)) return undefined;
  try {
    const stored = await undefinedOn(readDeployment(api, deployment_uuid), "not_found");
    return stored && { deployment_uuid, message: message ?? undefined };
  } catch (error) {
    if (mustVerify || !lacksAbility(error)) throw error;
    const caveat = "This token may not read, so whether Coolify stored the deployment was not checked.";
    return { deployment_uuid, message: `${message ?? ""} ${caveat}`.trim() };
  }
}

/** Finds the identical deployment for which a request was skipped. It may have ended by now. */
export async function findDeploymentUnderWay(api: Api, uuid: string): Promise<Queued | undefined> {
  const request = {
    path: "/deployments/applications/{uuid}",
    params: { uuid },
    query: { take: HISTORY_ROWS },
  };
  const { deployments } = await api.get(request, z.object({ deployments: listOf(row) }));
  const own = deployments.filter(({ pull_request_id }) => !pull_request_id);
  const found = own.find(({ status }) => status === "queued" || status === "in_progress") ?? own[0];
  const message =
    "A like deployment was already queued, so Coolify made no new one. This is that deployment.";
  return found && { deployment_uuid: found.deployment_uuid, message };
}

import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { checkedId } from "./ids.ts";
import { flag, listOf, text } from "./shapes.ts";
import { needsVersion } from "./version.ts";
import { workloadPath } from "./workloads.ts";

export const COMMIT = /^[0-9a-f]{7,64}$/i;

const deployment = z.looseObject({
  id: z.number(),
  deployment_uuid: z.string(),
  status: z.string(),
  application_name: text,
  application: z
    .looseObject({ uuid: z.string(), build_pack: text, docker_registry_image_name: text })
    .nullish(),
  deployment_url: text,
  destination_id: z.coerce.number().nullish(),
  server_name: text,
  commit: text,
  commit_message: text,
  pull_request_id: z.coerce.number().nullish(),
  is_webhook: flag,
  rollback: flag,
  restart_only: flag,
  created_at: text,
  updated_at: text,
  finished_at: text,
  /** Missing if the token may not see the log, and null until its first line. */
  logs: text,
});
export type Deployment = z.infer<typeof deployment>;

/** How many deployments the history view shows. A rollback may name any of them. */
export const HISTORY_LENGTH = 20;

const deployments = listOf(deployment);
const history = z.object({ count: z.number(), deployments });

const rollbackImages = z.object({
  images: listOf(z.object({ tag: z.string(), created_at: text, is_current: flag })),
});

export async function readDeployment({ http }: Context, uuid: string): Promise<Deployment> {
  const params = { uuid: checkedId("deployment", uuid) };
  return http.json({ method: "GET", path: "/deployments/{uuid}", params }, deployment);
}

export function listLiveDeployments({ http }: Context): Promise<Deployment[]> {
  return http.json({ method: "GET", path: "/deployments" }, deployments);
}

/** Lists an application's deployments, newest first. Each row includes its whole build log, so keep `take` small. */
export async function readHistory({ http }: Context, uuid: string, take = 10, skip?: number) {
  const params = { uuid: checkedId("application", uuid) };
  const path = "/deployments/applications/{uuid}";
  return http.json({ method: "GET", path, params, query: { take, skip } }, history);
}

/** The latest deployments of the application itself, without those of its pull requests. */
export async function listRecentDeployments(
  context: Context,
  uuid: string,
  take?: number,
): Promise<Deployment[]> {
  const { deployments } = await readHistory(context, uuid, take);
  return deployments.filter((row) => !row.pull_request_id);
}

export async function listRollbackImages({ http }: Context, uuid: string) {
  const request = http.json(
    { method: "GET", ...workloadPath("application", uuid, "/rollback-images") },
    rollbackImages,
  );
  return (await needsVersion("4.3.0", "rollbacks", request)).images;
}

export function isLive({ status }: Deployment): boolean {
  return status === "queued" || status === "in_progress";
}

/** In a list, only the link to the web interface holds the application's uuid. */
export function applicationOf(row: Deployment): string | undefined {
  return row.application?.uuid ?? /\/application\/([\w-]+)/.exec(row.deployment_url ?? "")?.[1];
}

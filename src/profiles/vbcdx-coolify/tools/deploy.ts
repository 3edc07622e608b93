import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import { dangersOfTag, readTagged } from "../../../providers/coolify/deployments/tagged.ts";
import { isQueueFull } from "../../../providers/coolify/dialect.ts";
import { type Answer, accepted, failed, mismatch, refusal } from "../answer.ts";
import { defineWrite, id, option, withoutState } from "../tool.ts";
import type { Api } from "../wire.ts";
import { findDeploymentUnderWay, isSkipped, queuedReply, readStoredDeployment } from "./queued.ts";

const entry = queuedReply.extend({ resource_uuid: id });
type Entry = z.infer<typeof entry>;

const byUuid = z.object({ deployments: z.array(entry).min(1) }).transform(({ deployments }) => ({
  deployments,
  messages: deployments.map(({ message }) => message ?? ""),
}));

/** Only applications have details, and no message says which resource it is about. */
const byTag = z
  .object({ message: z.array(z.string()).min(1), details: z.array(entry).default([]) })
  .transform(({ message, details }) => ({ deployments: details, messages: message }));

const noComma = (text: string) => !text.includes(",");
const ONLY_ONE = "Give one; Coolify reads a comma as a list";

async function check(api: Api, entries: Entry[], messages: string[]): Promise<Answer> {
  const anySkipped = messages.some(isSkipped);
  const deployments = [];
  for (const { resource_uuid, ...reply } of entries) {
    // A database or service is just started, and has no deployment.
    const isApplication = reply.deployment_uuid || isSkipped(reply.message);
    // On this route a full queue is an error, so an id that was never stored means a skipped request.
    const queued = isApplication
      ? ((await readStoredDeployment(api, reply, anySkipped)) ??
        (await findDeploymentUnderWay(api, resource_uuid)))
      : { message: reply.message ?? undefined };
    if (!queued) {
      return mismatch("Coolify acknowledged a deployment, but has none for this resource.", {
        resource_uuid,
      });
    }
    deployments.push({ resource_uuid, ...queued });
  }

  const queued = deployments.filter(({ deployment_uuid }) => deployment_uuid);
  if (messages.some((message) => message.startsWith("Unauthorized"))) {
    const message =
      "The token's user may not deploy all that was asked for. What was queued is in the evidence.";
    return failed("permission_denied", message, { deployments: queued });
  }
  return queued.length > 0 || messages.some((message) => /\bstarted\b/.test(message))
    ? accepted({ deployments })
    : failed("upstream_error", "Coolify answered, but deployed nothing. Try it in Coolify to see why.");
}

export const deploy = defineWrite({
  name: "deploy",
  description:
    "Queue a deployment of one resource (uuid) or of everything with a tag (tag); give one of the two. " +
    "Accepted does not mean built or healthy: follow it with get_deployment.",
  effect: "write",
  permissions: ["deploy"],
  method: "POST",
  path: "/deploy",
  args: z.strictObject({
    uuid: id.refine(noComma, ONLY_ONE).optional().describe("Of an application, database or service"),
    tag: z
      .string()
      .max(255)
      .refine(noComma, ONLY_ONE)
      .optional()
      .describe("Covers applications and services"),
    force: option("Build without the cache"),
    docker_tag: z
      .string()
      .max(255)
      .optional()
      .describe("Always refused: Coolify takes it only for a pull request, which this tool cannot name"),
  }),
  exactlyOneOf: ["uuid", "tag"],
  // Up to 4.1.2, Coolify treats any value of `force` as true, even "false".
  query: ({ uuid, tag, force }) => ({ uuid, tag: tag || undefined, force: force || undefined }),
  data: z.strictObject({
    deployments: z.array(
      z.strictObject({
        resource_uuid: z.string(),
        deployment_uuid: z.string().optional(),
        message: z.string().optional(),
      }),
    ),
  }),
  checkWith: "list_deployments",
  stored: withoutState(z.object({ deployments: z.array(entry), messages: z.array(z.string()) })),
  async prepare(api, { uuid, tag, force, docker_tag }) {
    if (docker_tag) {
      throw refusal(
        "unsupported_operation",
        "Coolify takes docker_tag only with a pull request id, which this tool has no argument for. " +
          "Set the application's image tag in Coolify, then deploy without docker_tag.",
      );
    }
    return {
      title: `${force ? "rebuild" : "deploy"} ${uuid ?? `everything tagged ${tag}`}`,
      diff: [],
      dangers: tag ? dangersOfTag(await readTagged(api.context, tag)) : [],
      state: null,
    };
  },
  async send(api, { tag }) {
    try {
      return await api.json(tag ? byTag : byUuid);
    } catch (error) {
      if (tag || !isQueueFull(error)) throw error;
      // With a single target, a full queue means that nothing at all was queued.
      const { reason, message, status, retryAfterMs } = error;
      throw new ProviderProblem(reason, message, { status, retryAfterMs });
    }
  },
  check: (api, _, { deployments, messages }) => check(api, deployments, messages),
  evidence: ({ deployments, messages }) => ({
    // After a skip it is not known which deployment ids are real, so none is shown.
    deployments: messages.some(isSkipped)
      ? deployments.map(({ resource_uuid }) => ({ resource_uuid }))
      : deployments,
    already_queued: messages.some(isSkipped),
  }),
});

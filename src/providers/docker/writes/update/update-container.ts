import * as z from "zod";
import { Problem } from "../../../../core/problem.ts";
import { callTo } from "../../../../provider-api/call.ts";
import { defineSequence, defineWrite } from "../../../../provider-api/operation.ts";
import { inspectContainer } from "../../api/containers.ts";
import { serviceOf } from "../../api/projects.ts";
import { containerArgument, projectArgument, suggestWrite } from "../shared/arguments.ts";
import { inspectProject } from "../shared/compose.ts";
import { describeHostAccess } from "../shared/guards.ts";
import { findImage, parseReference } from "../shared/images.ts";
import { realName, unfinishedUpdate } from "../shared/leftovers.ts";
import { LONG_SEND, sendRequests } from "../shared/requests.ts";
import { isActive } from "../shared/settings.ts";
import { findObstacle, findOtherOwner, requireDocker } from "./obstacles.ts";
import {
  checkReplacement,
  describeImage,
  describeRollback,
  describeService,
  oldContainer,
  undoUpdate,
} from "./outcome.ts";
import { describePair, findUpdate } from "./pair.ts";
import { chooseSource, describeSource, imageSource } from "./source.ts";
import { runUpdate, updateResult } from "./swap.ts";

export const updateContainer = defineWrite({
  ...LONG_SEND,
  id: "docker.update_container",
  summary:
    "Recreate a container from the newest image of its tag, or another image; goes back if that does not come up",
  keywords: "upgrade pull redeploy rollback watchtower",
  method: "POST",
  path: "/containers/create",
  // A call that finds nothing newer is no plan. Every other call has dangers.
  effect: "write",
  args: z.strictObject({
    container: containerArgument,
    image: z.string().min(1).max(500).optional().describe("default: the name that it has now"),
    image_id: z
      .string()
      .regex(/^(sha256:)?[0-9a-f]{12,64}$/, "Expected an image's id")
      .optional()
      .describe("pull nothing, and point the name at this image of the host"),
  }),
  stored: { state: z.object({ old: oldContainer, source: imageSource }), receipt: updateResult },

  async prepare(context, args) {
    await requireDocker(context);
    const name = realName(args.container);
    const { named, pair } = await findUpdate(context, name);
    const container = pair?.old ?? named ?? (await inspectContainer(context, name));
    const refusal = pair ? unfinishedUpdate(context, name) : findOtherOwner(container, args.image);
    if (refusal) throw new Problem("conflict", refusal.message, { next: refusal.next });

    const source = await chooseSource(context, container, args);
    const unchanged = source.imageId === container.imageId && source.name === container.image;
    const hostAccess = describeHostAccess(container);
    const pause = isActive(container) ? " It is down until the new one is up, or the old one is back." : "";
    return {
      title: `update container ${name} to ${source.name}`,
      target: context.ref("container", name),
      diff: unchanged
        ? []
        : [{ field: "image", before: describeImage(container), after: describeSource(source) }],
      basis: [container.id, isActive(container), source],
      unchanged,
      obstacle: unchanged ? undefined : await findObstacle(context, container),
      interrupts: isActive(container),
      dangers: [
        `Replaces ${name} with a container that runs another image on its volumes and secrets. Its log, and files outside its volumes, are lost.${pause}`,
        ...(hostAccess ? [hostAccess] : []),
      ],
      warnings: [
        ...(source.note ? [source.note] : []),
        ...(unchanged
          ? []
          : ["Going back to an earlier image does not restore data that a later one has migrated."]),
      ],
      state: { old: oldContainer.parse(container), source },
    };
  },

  send: (outer, _args, { old, source }) =>
    sendRequests(outer, (context) => runUpdate(context, old.id, source)),

  async check(context, { args, state: { old, source }, delivery, receipt, sentAt }) {
    const { named, pair } = await findUpdate(context, old.name);
    if (pair) return describePair(context, pair);
    if (named?.id !== old.id) return checkReplacement(context, old, named, sentAt);
    if (delivery === "unneeded" || receipt?.result === "current")
      return {
        status: "confirmed",
        message: `There is no newer image: ${old.name} ${describeService(named)}.`,
      };
    if (receipt?.result === "rolled_back") {
      const { message, data } = describeRollback(named, receipt);
      return { status: "failed", message, data, leftNothing: true };
    }
    const tagged = await findImage(context, parseReference(source.name).full);
    const hasTagMoved = source.tagWas !== undefined && tagged?.Id !== source.tagWas;
    const tag = hasTagMoved
      ? ` The name ${source.name} points at the new image, as after \`docker pull\`.`
      : "";
    return {
      status: "untouched",
      message: `${old.name} has not been replaced: it ${describeService(named)}.${tag}`,
      next: [suggestWrite(context, callTo("docker.update_container", args))],
    };
  },
  undo: undoUpdate,
});

export const updateComposeService = defineSequence({
  id: "docker.update_compose_service",
  summary:
    "Update a compose service to the newest image of its tag, one replica at a time; stops at one that fails",
  keywords: "upgrade pull redeploy rolling rollback",
  method: "POST",
  path: "/containers/create",
  effect: "write",
  args: z.strictObject({ project: projectArgument, service: z.string().min(1) }),
  async sequence(context, { project, service }) {
    const containers = await inspectProject(context, project);
    const replicas = containers.filter((container) => serviceOf(container) === service);
    if (replicas.length === 0) {
      const services = [...new Set(containers.map(serviceOf))].join(", ");
      throw new Problem(
        "not_found",
        `The compose project ${project} has no service "${service}". It has: ${services}.`,
      );
    }
    return {
      title: `update service ${service} of compose project ${project}`,
      calls: replicas.map(({ name }) => callTo("docker.update_container", { container: name })),
    };
  },
});

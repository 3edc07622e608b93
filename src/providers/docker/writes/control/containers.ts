import * as z from "zod";
import { callTo } from "../../../../provider-api/call.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../../provider-api/operation.ts";
import { inspectContainer } from "../../api/containers.ts";
import { containerArgument } from "../shared/arguments.ts";
import { LONG_SEND, sendAction, sendRequests, sendStart } from "../shared/requests.ts";
import { type ControlAction, describeEffects } from "./effects.ts";
import { checkStarted, checkStopped, describeReplacement, stored, toMember } from "./state.ts";

type ControlWrite = WriteOperation<{ container: string }, z.infer<typeof stored.state>, number>;

async function prepareAction(context: Context, action: ControlAction, name: string) {
  const container = await inspectContainer(context, name);
  const member = toMember(action, container);
  const after = action === "stop" ? "exited" : "running";
  return {
    ...(await describeEffects(context, action, member.isAffected ? [container] : [])),
    title: `${action} container ${container.name}`,
    target: context.ref("container", container.name),
    diff:
      member.isAffected && container.state !== after
        ? [{ field: "state", before: container.state, after }]
        : [],
    basis: container.id,
    state: { members: [member] },
  };
}

function defineAction(
  action: ControlAction,
  { inverse, ...rest }: Pick<ControlWrite, "summary" | "keywords"> & { inverse?: "start" | "stop" },
) {
  return defineWrite({
    ...rest,
    ...LONG_SEND,
    id: `docker.${action}_container`,
    method: "POST",
    path: `/containers/{container}/${action}`,
    effect: "write",
    args: z.strictObject({ container: containerArgument }),
    stored,
    prepare: (context, args) => prepareAction(context, action, args.container),
    send: (outer, _args, { members }) =>
      sendRequests(outer, async (context) => {
        for (const { id } of members) {
          const container = await inspectContainer(context, id);
          await (action === "start" ? sendStart(context, container) : sendAction(context, container, action));
        }
        return Date.now();
      }),
    check: action === "stop" ? checkStopped : checkStarted,
    conflictsWith: inverse && [`docker.${inverse}_container`],
    undo: inverse && {
      calls: ({ state }) =>
        state.members.map(({ name }) => callTo(`docker.${inverse}_container`, { container: name })),
      drift: describeReplacement,
    },
  });
}

export const containerControls = [
  defineAction("start", {
    summary: "Start or unpause a container, and check that it stays up and is healthy",
    keywords: "run resume",
    inverse: "stop",
  }),
  defineAction("stop", {
    summary: "Stop a container, within its own stop timeout",
    keywords: "halt",
    inverse: "start",
  }),
  defineAction("restart", { summary: "Restart a container, and check that it stays up and is healthy" }),
];

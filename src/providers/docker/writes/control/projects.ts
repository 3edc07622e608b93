import * as z from "zod";
import { callTo } from "../../../../provider-api/call.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { defineWrite } from "../../../../provider-api/operation.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { inspectContainer } from "../../api/containers.ts";
import { serviceOf } from "../../api/projects.ts";
import { projectArgument } from "../shared/arguments.ts";
import { waitForStart } from "../shared/coming-up.ts";
import { dependenciesOf, groupByDependency, inspectProject } from "../shared/compose.ts";
import { LONG_SEND, sendAction, sendRequests, sendStart } from "../shared/requests.ts";
import { type ControlAction, describeEffects } from "./effects.ts";
import { checkStarted, checkStopped, describeReplacement, type Member, stored, toMember } from "./state.ts";

const COMPLETED = "service_completed_successfully";

/** The conditions under which other services depend on this container. */
function conditionsOn(container: ContainerDetail, all: ContainerDetail[]): string[] {
  const dependencies = all.flatMap(dependenciesOf);
  return dependencies.flatMap(({ service, condition }) =>
    service === serviceOf(container) ? condition : [],
  );
}

async function prepareAction(context: Context, action: ControlAction, project: string) {
  const containers = groupByDependency(await inspectProject(context, project)).flat();
  const all = containers.map((container) => ({
    ...toMember(action, container),
    isJob: conditionsOn(container, containers).includes(COMPLETED),
  }));
  // A project whose services all run has no need of its finished jobs.
  const isUp = action === "start" && all.every(({ isAffected, isJob }) => !isAffected || isJob);
  const members = isUp ? all.filter(({ isJob }) => !isJob) : all;
  const affected = containers.filter(({ id }) => members.some((each) => each.id === id && each.isAffected));
  const after = { start: "running", stop: "exited", restart: "restarted" }[action];
  return {
    ...(await describeEffects(context, action, affected)),
    title: `${action} compose project ${project}`,
    target: context.ref("compose_project", project),
    affects: affected.map(({ name }) => context.ref("container", name)),
    diff: affected.map(({ name, state }) => ({ field: name, before: state, after })),
    basis: affected.map(({ id }) => id),
    state: { members },
  };
}

async function stopInOrder(context: Context, containers: ContainerDetail[]): Promise<void> {
  for (const group of groupByDependency(containers).toReversed()) {
    // A failure is only thrown once no request is under way, so that reading back sees the final state.
    const results = await Promise.allSettled(group.map((each) => sendAction(context, each, "stop")));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }
}

/** Ends early if a container that others wait for fails. `check` then reports that container. */
async function startInOrder(
  context: Context,
  action: "start" | "restart",
  containers: ContainerDetail[],
  members: Member[],
): Promise<void> {
  const isAffected = ({ id }: ContainerDetail) => members.some((each) => each.id === id && each.isAffected);
  for (const group of groupByDependency(containers)) {
    for (const each of group.filter(isAffected))
      await (action === "start" ? sendStart(context, each) : sendAction(context, each, action));
    for (const each of group) {
      const conditions = conditionsOn(each, containers);
      const isJob = conditions.includes(COMPLETED);
      if (!isJob && !conditions.includes("service_healthy")) continue;
      const start = {
        since: Date.now(),
        isJob,
        skipsSettling: true,
        restarts: isAffected(each) ? 0 : each.restarts,
      };
      if ((await waitForStart(context, each, start)).status === "failed") return;
    }
  }
}

function defineAction(action: ControlAction, summary: string, inverse?: "start" | "stop") {
  return defineWrite({
    ...LONG_SEND,
    id: `docker.${action}_compose_project`,
    summary,
    keywords: "stack services containers",
    method: "POST",
    path: `/containers/*/${action}`,
    effect: "write",
    args: z.strictObject({ project: projectArgument }),
    stored,
    prepare: (context, { project }) => prepareAction(context, action, project),
    send: (outer, _args, { members }) =>
      sendRequests(outer, async (context) => {
        const needed = members.filter(({ isAffected }) => isAffected || action !== "stop");
        const containers = await Promise.all(needed.map(({ id }) => inspectContainer(context, id)));
        if (action === "stop") await stopInOrder(context, containers);
        else await startInOrder(context, action, containers, members);
        return Date.now();
      }),
    check: action === "stop" ? checkStopped : checkStarted,
    conflictsWith: inverse && [`docker.${inverse}_compose_project`],
    undo: inverse && {
      calls({ args, state: { members } }) {
        const services = members.filter(({ isJob }) => !isJob);
        if (services.every(({ isAffected }) => isAffected))
          return [callTo(`docker.${inverse}_compose_project`, args)];
        const names = services.flatMap(({ name, isAffected }) => (isAffected ? name : []));
        return (inverse === "stop" ? names.toReversed() : names).map((container) =>
          callTo(`docker.${inverse}_container`, { container }),
        );
      },
      drift: describeReplacement,
    },
  });
}

export const projectControls = [
  defineAction(
    "start",
    "Start a compose project's containers in dependency order, and check that they stay up",
    "stop",
  ),
  defineAction("stop", "Stop a compose project's containers, dependents first", "start"),
  defineAction(
    "restart",
    "Restart a compose project's containers in dependency order, and check that they stay up",
  ),
];

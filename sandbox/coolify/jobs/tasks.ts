import { isRunning, type Resource } from "../model/resource.ts";
import { isFunctional } from "../model/server.ts";
import { containersOf } from "../model/service.ts";
import { beginTask, endTask, type Task, type TaskResult } from "../model/task.ts";
import type { World } from "../model/world.ts";

/** Why the command cannot be started, if it cannot. */
function obstacle({ state }: World, resource: Resource, { container }: Task): string | undefined {
  if (!isFunctional(resource.sim.server)) return "Server is not functional.";
  const all: { name: string; status: string }[] = "status" in resource ? [resource] : containersOf(resource);
  const running = all.filter((row) => isRunning((state.unreported.get(row) ?? row).status));
  if (running.length === 0) return "ScheduledTaskJob failed: No containers running.";
  // With one container, the name is not looked at.
  if (all.length === 1) return undefined;
  if (!container)
    return "ScheduledTaskJob failed: More than one container exists but no container name was provided.";
  const isThere = running.some(({ name }) => name === container);
  return isThere
    ? undefined
    : "ScheduledTaskJob failed: No valid container was found. Is the container name correct?";
}

function execute(world: World, resource: Resource, task: Task): TaskResult {
  const output = obstacle(world, resource, task);
  if (output) return { output, status: "failed" };
  resource.sim.commands.push(task.command);
  return (
    task.sim.result ??
    resource.sim.exec?.(task.command) ?? { output: /^echo (.*)$/.exec(task.command)?.[1] ?? null }
  );
}

/** The execution appears only once the job starts. A task deleted before then never runs. */
export function runTask(world: World, resource: Resource, task: Task): void {
  const { state, jobs } = world;
  jobs.after(state.stepMs, () => {
    if (!resource.sim.tasks.includes(task)) return;
    const execution = beginTask(world, task, jobs.now);
    const result = execute(world, resource, task);
    jobs.after(state.stepMs, () => endTask(execution, result, jobs.now));
  });
}

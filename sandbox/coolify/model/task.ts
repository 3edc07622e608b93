import { noText, timestamp, timestamps } from "./columns.ts";
import type { Resource } from "./resource.ts";
import { identity, type World } from "./world.ts";

export const TASK_COLUMNS = {
  name: "",
  command: "",
  frequency: "daily",
  container: noText,
  timeout: 300,
  enabled: true,
};

export interface TaskResult {
  output: string | null;
  /** `success` by default. A `running` execution never ends. */
  status?: TaskExecution["status"];
}

export interface TaskExecution extends Omit<ReturnType<typeof identity>, "id"> {
  status: "running" | "success" | "failed";
  message: string | null;
  retry_count: number;
  duration: number | null;
  started_at: string;
  finished_at: string | null;
}

export type Task = ReturnType<typeof identity> &
  typeof TASK_COLUMNS & {
    sim: {
      /** Newest first. */
      executions: TaskExecution[];
      /** Goes before the resource's own `sim.exec`. */
      result?: TaskResult;
    };
  };

export type TaskInit = Partial<Omit<Task, "sim">> & { result?: TaskResult };

export function addTask(world: World, resource: Resource, { result, ...init }: TaskInit): Task {
  const task = { ...identity(world, "tasks"), ...TASK_COLUMNS, ...init, sim: { executions: [], result } };
  resource.sim.tasks.push(task);
  return task;
}

export function beginTask(world: World, task: Task, at: number): TaskExecution {
  const execution: TaskExecution = {
    uuid: world.random.id(),
    status: "running",
    message: null,
    retry_count: 0,
    duration: null,
    started_at: timestamp(at),
    finished_at: null,
    ...timestamps(at),
  };
  task.sim.executions.unshift(execution);
  return execution;
}

export function endTask(
  execution: TaskExecution,
  { output, status = "success" }: TaskResult,
  at: number,
): void {
  if (status === "running") return;
  execution.status = status;
  execution.message = output;
  execution.duration = Math.round((at - Date.parse(execution.started_at)) / 10) / 100;
  execution.finished_at = timestamp(at);
  execution.updated_at = timestamp(at);
}

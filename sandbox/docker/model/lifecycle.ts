import { getContainer } from "./containers.ts";
import { emitFor } from "./events.ts";
import { watchHealth } from "./health.ts";
import { attach, detach } from "./networks.ts";
import { Refusal } from "./refusal.ts";
import { removeVolume, usersOfVolume } from "./volumes.ts";
import { type Behaviour, type Container, isRunning, removeFrom, type World } from "./world.ts";

const FIRST_RESTART_DELAY_MS = 100;
const MAX_RESTART_DELAY_MS = 60_000;
/** After a run of this length, the restart delay starts again from the first. */
const STABLE_RUN_MS = 10_000;
const DEFAULT_EXIT_AFTER_MS = 10;
const SIGKILL = 9;
const SIGTERM = 15;

export const exitsByItself = ({ exitCode, oomKilled }: Behaviour) => exitCode !== undefined || !!oomKilled;

export const restartDelay = (restarts: number) =>
  Math.min(FIRST_RESTART_DELAY_MS * 2 ** restarts, MAX_RESTART_DELAY_MS);

/** Starts a stopped container on request, which resets its restart count. */
export function start(world: World, container: Container): void {
  container.restarts = 0;
  container.restartDelayMs = 0;
  launch(world, container);
}

function launch(world: World, container: Container): void {
  const { behaviour } = container;
  const at = world.jobs.now;
  try {
    prepare(world, container);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    detach(world, container);
    container.error = error.message;
    container.exitCode = behaviour.missingExecutable ? 127 : 128;
    if (container.status === "restarting") container.status = "exited";
    throw error;
  }
  const generation = ++container.generation;
  Object.assign(container, { status: "running", startedAt: at, exitCode: 0, oomKilled: false, error: "" });
  for (const text of behaviour.log ?? []) container.log.push({ at, stream: "stdout", text });
  for (const text of behaviour.errorLog ?? []) container.log.push({ at, stream: "stderr", text });
  emitFor(world, container, "start");
  watchHealth(world, container);
  if (exitsByItself(behaviour))
    world.jobs.after(behaviour.exitsAfterMs ?? DEFAULT_EXIT_AFTER_MS, () => {
      if (container.generation === generation) crash(world, container, behaviour);
    });
}

function prepare(world: World, container: Container): void {
  const [, sharedWith] = /^container:(.*)/.exec(container.hostConfig.NetworkMode) ?? [];
  const owner = sharedWith === undefined ? undefined : getContainer(world, sharedWith);
  if (owner && !isRunning(owner))
    throw new Refusal(409, `cannot join network of a non running container: ${owner.id}`);
  attach(world, container);
  const { missingExecutable } = container.behaviour;
  if (missingExecutable)
    throw new Refusal(
      400,
      `failed to create shim task: OCI runtime create failed: runc create failed: ${notFound(missingExecutable)}`,
    );
}

export const notFound = (executable: string) =>
  `unable to start container process: exec: "${executable}": executable file not found in $PATH: unknown`;

/** The process ends by itself, and the restart policy decides what follows. */
export function crash(world: World, container: Container, behaviour: Behaviour) {
  const { exitCode = 1, oomKilled = false, oomReport } = behaviour;
  container.oomKilled = oomKilled && !oomReport;
  if (container.oomKilled) emitFor(world, container, "oom");
  endProcess(world, container, oomKilled ? 128 + SIGKILL : exitCode);
  if (oomReport === "late") emitFor(world, container, "oom");
  const { Name, MaximumRetryCount } = container.hostConfig.RestartPolicy;
  const mayRetry = container.exitCode !== 0 && container.restarts < (MaximumRetryCount || Infinity);
  const restarts = Name === "always" || Name === "unless-stopped" || (Name === "on-failure" && mayRetry);
  if (!restarts) return autoRemove(world, container);

  const wasStable = world.jobs.now - (container.startedAt ?? 0) >= STABLE_RUN_MS;
  const doubled = Math.min(container.restartDelayMs * 2, MAX_RESTART_DELAY_MS);
  container.restartDelayMs = (!wasStable && doubled) || FIRST_RESTART_DELAY_MS;
  container.restarts += 1;
  container.status = "restarting";
  const { generation } = container;
  world.jobs.after(container.restartDelayMs, () => {
    try {
      if (container.generation === generation) launch(world, container);
    } catch (error) {
      // The container's state holds the error, and no request waits for it.
      if (!(error instanceof Refusal)) throw error;
    }
  });
}

function endProcess(world: World, container: Container, exitCode: number): void {
  container.generation += 1;
  Object.assign(container, { status: "exited", finishedAt: world.jobs.now, exitCode });
  if (container.health) container.health = { ...container.health, Status: "unhealthy" };
  emitFor(world, container, "die", { exitCode: `${exitCode}` });
  detach(world, container);
}

/** A container that waits for its restart has no process, and keeps its last exit code. */
function terminate(world: World, container: Container, signal: number): void {
  emitFor(world, container, "kill", { signal: `${signal}` });
  if (container.status !== "restarting") endProcess(world, container, 128 + signal);
  container.generation += 1;
  container.status = "exited";
}

function autoRemove(world: World, container: Container): void {
  if (container.hostConfig.AutoRemove) remove(world, container, true);
}

export function stop(world: World, container: Container): void {
  terminate(world, container, SIGTERM);
  emitFor(world, container, "stop");
  autoRemove(world, container);
}

/** The process survives any signal but SIGKILL and SIGTERM. */
export function kill(world: World, container: Container, signal: string): void {
  const name = signal.replace(/^SIG/, "");
  const fatal = { KILL: SIGKILL, 9: SIGKILL, TERM: SIGTERM, 15: SIGTERM }[name];
  if (fatal) {
    terminate(world, container, fatal);
    autoRemove(world, container);
  } else emitFor(world, container, "kill", { signal });
}

export function restart(world: World, container: Container): void {
  if (isRunning(container)) {
    terminate(world, container, SIGTERM);
    emitFor(world, container, "stop");
  }
  start(world, container);
  emitFor(world, container, "restart");
}

export function remove(world: World, container: Container, withVolumes: boolean): void {
  if (isRunning(container)) terminate(world, container, SIGKILL);
  removeFrom(world.state.containers, container);
  for (const { volume, isAnonymous } of withVolumes ? container.mounts : [])
    if (volume && isAnonymous && usersOfVolume(world, volume).length === 0) removeVolume(world, volume);
  emitFor(world, container, "destroy");
}

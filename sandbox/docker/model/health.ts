import { emitFor } from "./events.ts";
import { type Container, formatTime, type Health, type World } from "./world.ts";

const DEFAULT_INTERVAL_MS = 30_000;
const DEFAULT_RETRIES = 3;
const MAX_LOG_ENTRIES = 5;

export function hasHealthCheck({ config }: Container): boolean {
  return (config.Healthcheck?.Test?.[0] ?? "NONE") !== "NONE";
}

/** Checks a container until its health can no longer change. */
export function watchHealth(world: World, container: Container, Status: Health["Status"] = "starting"): void {
  if (!hasHealthCheck(container)) return;
  const { generation, behaviour, config, startedAt = 0 } = container;
  const { Interval, Retries, StartPeriod = 0 } = config.Healthcheck ?? {};
  const schedule = () => world.jobs.after(Interval ? Interval / 1e6 : DEFAULT_INTERVAL_MS, check);
  const health: Health = { Status, FailingStreak: 0, Log: container.health?.Log ?? [] };
  container.health = health;

  function check(): void {
    if (container.generation !== generation || container.health !== health) return;
    const elapsed = world.jobs.now - startedAt;
    const neverPasses = behaviour.health === "unhealthy";
    const passes = !neverPasses && elapsed >= (behaviour.healthyAfterMs ?? 0);
    logCheck(world, container, health, passes);
    if (passes) setStatus(world, container, health, "healthy");
    else if (elapsed >= StartPeriod / 1e6) health.FailingStreak += 1;
    if (health.FailingStreak >= (Retries || DEFAULT_RETRIES))
      setStatus(world, container, health, "unhealthy");
    if (health.Status !== (neverPasses ? "unhealthy" : "healthy")) schedule();
  }
  schedule();
}

/** Ends the checks of this start with a result. */
export function setHealth(world: World, container: Container, status: Health["Status"]): void {
  const FailingStreak = status === "unhealthy" ? DEFAULT_RETRIES : 0;
  container.health = { Status: container.health?.Status ?? "starting", FailingStreak, Log: [] };
  if (status !== "starting") logCheck(world, container, container.health, status === "healthy");
  setStatus(world, container, container.health, status);
}

function logCheck({ jobs }: World, { behaviour }: Container, health: Health, passes: boolean): void {
  const time = formatTime(jobs.now);
  const Output = passes ? "" : `${behaviour.healthOutput ?? "connection refused"}\n`;
  const entry = { Start: time, End: time, ExitCode: passes ? 0 : 1, Output };
  health.Log = [...health.Log, entry].slice(-MAX_LOG_ENTRIES);
  if (passes) health.FailingStreak = 0;
}

function setStatus(world: World, container: Container, health: Health, status: Health["Status"]): void {
  if (health.Status === status) return;
  health.Status = status;
  emitFor(world, container, `health_status: ${status}`);
}

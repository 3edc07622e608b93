import { type App, type AppStatus, type Command, type Failure, type Phase, SETTLED } from "./app-types.ts";
import { findApp, removeApp } from "./apps.ts";
import { later, type Operation, timestamp, uuid, type World } from "./world.ts";

const TRANSIENT: Record<Command, AppStatus> = {
  install: "installing",
  start: "starting",
  stop: "stopping",
  restart: "restarting",
  update: "updating",
  uninstall: "uninstalling",
  reset: "resetting",
  backup: "backing_up",
  restore: "restoring",
};

const PULLS: Command[] = ["install", "update"];
const BRINGS_UP: Command[] = ["install", "start", "restart"];
const UNCANCELLABLE: Command[] = ["uninstall", "backup", "restore"];

export function isSettled(status: AppStatus): boolean {
  return SETTLED.some((settled) => settled === status);
}

export function isBusy({ state }: World, app: App): boolean {
  return state.operations.some((operation) => operation.app === app);
}

/** The one operation that the Hub reports for an app. */
export function reportedOperation({ state }: World, urn: string, requestId?: unknown): Operation | undefined {
  const operation = state.operations.find(({ app, replaced }) => app.urn === urn && !replaced);
  return !requestId || operation?.requestId === requestId ? operation : undefined;
}

export function enqueue(
  world: World,
  app: App,
  command: Command,
  outcome: Pick<Operation, "succeed" | "fail">,
): { requestId: string } {
  const { state } = world;
  const requestId = uuid(world);
  const previous = reportedOperation(world, app.urn);
  if (previous) previous.replaced = true;
  state.operations.push({
    requestId,
    app,
    command,
    phase: "queued",
    former: isSettled(app.status) ? app.status : (previous?.former ?? "stopped"),
    begun: false,
    cancelling: false,
    replaced: false,
    ...outcome,
  });
  state.history.push({ urn: app.urn, command, requestId });
  app.status = TRANSIENT[command];
  beginWhatCan(world);
  return { requestId };
}

/** One app's operations run in order, and so do all installs. */
function beginWhatCan(world: World): void {
  const { operations } = world.state;
  for (const [index, operation] of operations.entries()) {
    const { app, command } = operation;
    const blocks = (other: Operation) =>
      other.app === app || (other.command === "install" && command === "install");
    if (operation.begun || operations.slice(0, index).some(blocks)) continue;
    operation.begun = true;
    if (isSettled(app.status)) operation.former = app.status;
    app.status = TRANSIENT[command];
    step(world, operation, phasesOf(world, command));
  }
}

function phasesOf({ settings }: World, command: Command): Phase[] {
  const phases: Phase[] = ["preparing"];
  if (PULLS.includes(command)) phases.push("pulling");
  phases.push("composing");
  if (settings.verifyingPhase && BRINGS_UP.includes(command)) phases.push("verifying");
  return [...phases, "finalizing", "committed"];
}

function step(world: World, operation: Operation, ahead: Phase[]): void {
  const { app } = operation;
  const isHeld = () =>
    [...world.holds].some(({ urn, phase }) => urn === app.urn && phase === operation.phase);
  const proceed = () => {
    if (!world.state.operations.includes(operation)) return;
    if (operation.cancelling) return end(world, operation, () => rollBack(world, operation));
    const [next, ...rest] = ahead;
    if (!next) return end(world, operation, () => operation.succeed(operation.former));
    const failure = next === "finalizing" ? takeFailure(world, operation) : undefined;
    if (failure) return end(world, operation, () => fail(world, operation, failure));
    operation.phase = next;
    step(world, operation, rest);
  };
  later(world, world.settings.stepMs, () =>
    world.scheduler.when(() => operation.cancelling || !isHeld(), proceed),
  );
}

function takeFailure({ plannedFailures }: World, { app, command }: Operation): Failure | undefined {
  if (app.sim.fails?.includes(command)) return { message: `The ${command} failed.` };
  const index = plannedFailures.findIndex((plan) => plan.urn === app.urn && plan.command === command);
  return index < 0 ? undefined : plannedFailures.splice(index, 1)[0]?.failure;
}

function fail(world: World, operation: Operation, failure: Failure): void {
  const { app, command } = operation;
  if (BRINGS_UP.includes(command)) app.failure = failure;
  world.state.appliance.logs.push(`Could not ${command} ${app.urn}: ${failure.message}`);
  operation.fail(operation.former);
}

function rollBack(world: World, { app, command, former }: Operation): void {
  const earlier = world.state.operations.find((other) => other.app === app && other.begun);
  if (command === "install") removeApp(world, app);
  else app.status = earlier ? TRANSIENT[earlier.command] : former;
}

function end(world: World, operation: Operation, conclude: () => void): void {
  world.state.operations = world.state.operations.filter((other) => other !== operation);
  operation.app.updatedAt = timestamp(world);
  conclude();
  beginWhatCan(world);
}

export function cancel(world: World, urn: string, requestId: unknown): { outcome: string; message?: string } {
  const operation = reportedOperation(world, urn, requestId);
  if (!operation) return resetIfStuck(world, urn);
  const { command, phase } = operation;
  if (UNCANCELLABLE.includes(command)) {
    return { outcome: "refused", message: `This ${command} cannot be cancelled.` };
  }
  if (phase === "finalizing" || phase === "committed") {
    return { outcome: "refused", message: `It is too late to cancel this ${command}.` };
  }
  world.state.appliance.logs.push(
    `[op-registry] abort ${command} ${urn} req=${operation.requestId} phase=${phase}`,
  );
  if (phase === "queued") {
    end(world, operation, () => rollBack(world, operation));
    return { outcome: "cancelled_queued" };
  }
  operation.cancelling = true;
  return { outcome: "cancelling" };
}

function resetIfStuck(world: World, urn: string) {
  const app = findApp(world, urn);
  if (!app || isSettled(app.status) || isBusy(world, app)) {
    return { outcome: "not_found", message: "No such operation is in flight." };
  }
  app.status = app.status === "installing" ? "install_failed" : "stopped";
  return { outcome: "force_reset", message: "Nothing was in flight, so the status was reset." };
}

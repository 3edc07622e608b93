import type { Scheduler } from "../../kit/scheduler.ts";
import { ApiError } from "./errors.ts";
import { insert, timestamp } from "./table.ts";

export interface Resource {
  id: number;
  type: string;
}

export interface ActionError {
  code: string;
  message: string;
}

export interface Action {
  id: number;
  command: string;
  status: "running" | "success" | "error";
  progress: number;
  started: string;
  finished: string | null;
  resources: Resource[];
  error: ActionError | null;
}

export interface Work {
  command: string;
  resources: Resource[];
  /** What it keeps other Actions from. By default, all its resources. */
  locks?: string[];
  /** It waits for this Action, and fails with it. */
  after?: Action;
  /** The change itself. An ApiError thrown here fails the Action. */
  done?(): void;
  failed?(error: ActionError): void;
}

export interface Hold {
  release(): void;
}

const FAILURE: ActionError = { code: "action_failed", message: "Action failed" };

export function lockOf({ type, id }: Resource): string {
  return `${type}:${id}`;
}

/** Runs the Actions of every project and both hosts, in one id space. */
export class Actions {
  readonly #jobs: Scheduler;
  readonly #durationMs: number;
  readonly #running = new Map<Action, { locks: string[]; followers: (() => void)[] }>();
  readonly #failures: { command: string; error: ActionError }[] = [];
  readonly #holds: { command: string; released: boolean }[] = [];
  // Real ids do not fit in 32 bits.
  #lastId = 600_000_000_000_000;

  constructor(jobs: Scheduler, durationMs: number) {
    this.#jobs = jobs;
    this.#durationMs = durationMs;
  }

  failNext(command: string, error: Partial<ActionError> = {}): void {
    this.#failures.push({ command, error: { ...FAILURE, ...error } });
  }

  holdNext(command: string): Hold {
    const hold = insert(this.#holds, { command, released: false });
    return {
      release: () => {
        hold.released = true;
        this.#jobs.advance();
      },
    };
  }

  isLocked(lock: string): boolean {
    return [...this.#running.values()].some(({ locks }) => locks.includes(lock));
  }

  assertUnlocked(locks: string[]): void {
    if (locks.some((lock) => this.isLocked(lock))) {
      throw new ApiError("locked", "another action is running on this resource");
    }
  }

  /** Does not check locks: one request can start several Actions on the same resource. */
  start(history: Action[], work: Work): Action {
    const { command, resources, locks = resources.map(lockOf), after } = work;
    this.#lastId += 1;
    const action = insert<Action>(history, {
      id: this.#lastId,
      command,
      status: "running",
      progress: 0,
      started: timestamp(this.#jobs.now),
      finished: null,
      resources,
      error: null,
    });
    this.#running.set(action, { locks, followers: [] });
    const failure = take(this.#failures, command)?.error;
    const hold = take(this.#holds, command);

    const run = () => {
      if (after?.error) return this.#finish(action, work, FAILURE);
      this.#jobs.after(this.#durationMs / 2, () => {
        action.progress = 50;
      });
      this.#jobs.after(this.#durationMs, () =>
        this.#jobs.when(
          () => hold?.released ?? true,
          () => this.#finish(action, work, failure),
        ),
      );
    };
    const leader = after && this.#running.get(after);
    if (leader) leader.followers.push(run);
    else run();
    return action;
  }

  #finish(action: Action, work: Work, failure: ActionError | undefined): void {
    const followers = this.#running.get(action)?.followers ?? [];
    this.#running.delete(action);
    action.error = failure ?? attempt(work);
    action.status = action.error ? "error" : "success";
    action.progress = 100;
    action.finished = timestamp(this.#jobs.now);
    if (action.error) work.failed?.(action.error);
    for (const run of followers) run();
  }
}

function attempt(work: Work): ActionError | null {
  try {
    work.done?.();
    return null;
  } catch (error) {
    if (error instanceof ApiError) return { code: error.code, message: error.message };
    throw error;
  }
}

function take<T extends { command: string }>(armed: T[], command: string): T | undefined {
  const index = armed.findIndex((entry) => entry.command === command);
  return index < 0 ? undefined : armed.splice(index, 1)[0];
}

import { Problem } from "../../../core/problem.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import type { Prepared } from "../../../provider-api/write.ts";
import { requestCommit } from "../api/deploy-requests.ts";
import { type Deployment, isLive, readHistory } from "../api/deployments.ts";
import { stateOf } from "../api/status.ts";
import { ifReadable } from "../api/tolerate.ts";
import { isAtLeast, readVersion } from "../api/version.ts";
import { imageOf, isBuiltFromGit, readWorkload, type Workload } from "../api/workloads.ts";
import { needsPin, whilePinned } from "./pin.ts";
import type { DeploymentState, Progress } from "./state.ts";
import { lastFinished, shortCommit } from "./version.ts";

/** Failed builds and previews can push the last good deployment far down the history. */
const PAGE = 10;
const MAX_PAGES = 10;

/** Earlier versions deploy the head of the branch, whatever `git_commit_sha` is. */
const PINS_SINCE = "4.2.0";
const ROLLS_BACK_SINCE = "4.3.0";

/** How to deploy without releasing new code. If both keys are missing, the operation's own request does that. */
interface Strategy {
  keeps?: DeploymentState["keeps"];
  danger?: string;
}

export interface History {
  /** The deployments without previews, newest first. */
  recent: Deployment[];
  /** There are no older deployments. */
  isComplete: boolean;
}

/** Reads the history back to a deployment that has finished or is under way. */
export async function readHistoryToLastRun(context: Context, uuid: string, take = PAGE): Promise<History> {
  const recent: Deployment[] = [];
  for (let page = 0; page < MAX_PAGES; page++) {
    const { count, deployments } = await readHistory(context, uuid, take, page * take || undefined);
    recent.push(...deployments.filter((row) => !row.pull_request_id));
    const isComplete = count <= (page + 1) * take;
    if (isComplete || lastFinished(recent) || recent.some(isLive)) return { recent, isComplete };
  }
  return { recent, isComplete: false };
}

/** Whether the rollback route alone can keep the commit. That route has no `force`. */
function canRollBack(row: Workload, version: string, force: boolean): boolean {
  return !force && !needsPin(row) && isAtLeast(version, ROLLS_BACK_SINCE);
}

async function chooseStrategy(
  context: Context,
  row: Workload,
  { recent, isComplete }: History,
  force = false,
): Promise<Strategy> {
  // Prefer a live deployment, since deploying the commit before it would revert it.
  const last = recent.find(isLive) ?? lastFinished(recent);
  if (!last && isComplete && stateOf(row) === "exited") return {};
  if (imageOf(row)?.tag === "latest") {
    return {
      danger: `Coolify pulls the tag latest again, which may be a newer version than "${row.name}" ran. With a fixed docker_registry_image_tag this needs no plan.`,
    };
  }
  if (!isBuiltFromGit(row)) return {};

  const configured = row.git_commit_sha || "HEAD";
  const commit = last?.commit;
  const head = `the head of ${row.git_branch ?? "its branch"}`;
  if (!commit || commit === "HEAD") {
    if (last && isLive(last)) return {};
    const deployed = configured === "HEAD" ? head : shortCommit(configured);
    return { danger: `Coolify does not show which commit "${row.name}" ran, and deploys ${deployed}.` };
  }
  const version = await readVersion(context);
  if (!isAtLeast(version, PINS_SINCE)) {
    return {
      danger: `It deploys ${head}, which may be newer than the commit that "${row.name}" ran, ${shortCommit(commit)}. Coolify can keep a commit from version ${PINS_SINCE}.`,
    };
  }
  if (commit === configured) return {};
  return { keeps: { commit, by: canRollBack(row, version, force) ? "rollback" : "pin" } };
}

/** Wraps `call` in steps that pin the running commit, if that is the only way to release no new code. */
export async function pinIfNeeded(
  context: Context,
  uuid: string,
  call: Call,
  force = false,
): Promise<SequenceCall[] | undefined> {
  const row = await ifReadable(readWorkload(context, "application", uuid));
  if (!row || !isBuiltFromGit(row)) return undefined;
  if (canRollBack(row, await readVersion(context), force)) return undefined;
  const { keeps } = await chooseStrategy(context, row, await readHistoryToLastRun(context, uuid), force);
  return keeps && whilePinned(context, row, keeps.commit, call);
}

/** Makes a deployment keep the running commit, or adds a danger if Coolify has no way to do so. */
export async function keepRunningCommit(
  context: Context,
  prepared: Prepared<DeploymentState>,
  row: Workload | undefined,
  history: History,
  force = false,
): Promise<Prepared<DeploymentState>> {
  const { keeps, danger }: Strategy = row
    ? await chooseStrategy(context, row, history, force)
    : {
        danger:
          "This token may not read which commit runs, so Coolify deploys the head of the branch. With the read ability the commit is kept.",
      };
  return {
    ...prepared,
    basis: keeps?.commit,
    dangers: danger ? [danger] : [],
    state: { ...prepared.state, keeps, sameCode: row && isBuiltFromGit(row) && !danger },
  };
}

/** Sends the operation's own `request`, unless keeping the commit needs the rollback route. */
export function sendKeepingCommit(
  context: Context,
  { uuid, name, keeps }: DeploymentState,
  request: () => Promise<Progress>,
): Promise<Progress> {
  if (!keeps) return request();
  if (keeps.by === "rollback") return requestCommit(context, uuid, keeps.commit);
  // The previous step pinned the commit that was running then, and another one runs now.
  throw new Problem(
    "conflict",
    `"${name}" has been deployed meanwhile, and this step would replace its commit ${shortCommit(keeps.commit)}. Repeat the call.`,
  );
}

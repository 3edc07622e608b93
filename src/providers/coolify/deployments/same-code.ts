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

/** Until then a deployment looked up the branch whatever `git_commit_sha` said. */
const PINS_SINCE = "4.2.0";
const ROLLS_BACK_SINCE = "4.3.0";

/** With neither, the plain request ships nothing that a deploy has not asked for. */
interface Way {
  keeps?: DeploymentState["keeps"];
  danger?: string;
}

export interface History {
  /** Of the application itself, newest first. */
  recent: Deployment[];
  /** Nothing older exists. */
  isWhole: boolean;
}

/** The history, as far back as it takes to meet a deployment that finished or is under way. */
export async function historyToLastRun(context: Context, uuid: string, take = PAGE): Promise<History> {
  const recent: Deployment[] = [];
  for (let page = 0; page < MAX_PAGES; page++) {
    const { count, deployments } = await readHistory(context, uuid, take, page * take || undefined);
    recent.push(...deployments.filter((row) => !row.pull_request_id));
    const isWhole = count <= (page + 1) * take;
    if (isWhole || lastFinished(recent) || recent.some(isLive)) return { recent, isWhole };
  }
  return { recent, isWhole: false };
}

/** Whether the rollback route does the whole job. It cannot be forced to rebuild. */
function canRollBack(row: Workload, version: string, force: boolean): boolean {
  return !force && !needsPin(row) && isAtLeast(version, ROLLS_BACK_SINCE);
}

async function findWay(
  context: Context,
  row: Workload,
  { recent, isWhole }: History,
  force = false,
): Promise<Way> {
  // Going back to the commit before a deployment that is under way would take that deployment back.
  const last = recent.find(isLive) ?? lastFinished(recent);
  if (!last && isWhole && stateOf(row) === "exited") return {};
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

/** The steps in the place of a deployment that is to ship no new code, where that takes a pinned commit. */
export async function pinIfNeeded(
  context: Context,
  uuid: string,
  call: Call,
  force = false,
): Promise<SequenceCall[] | undefined> {
  const row = await ifReadable(readWorkload(context, "application", uuid));
  if (!row || !isBuiltFromGit(row)) return undefined;
  if (canRollBack(row, await readVersion(context), force)) return undefined;
  const { keeps } = await findWay(context, row, await historyToLastRun(context, uuid), force);
  return keeps && whilePinned(context, row, keeps.commit, call);
}

/** Has a deployment ship no new code, or makes it a plan where Coolify leaves no way. */
export async function onSameCode(
  context: Context,
  prepared: Prepared<DeploymentState>,
  row: Workload | undefined,
  history: History,
  force = false,
): Promise<Prepared<DeploymentState>> {
  const { keeps, danger }: Way = row
    ? await findWay(context, row, history, force)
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

/** `request` is the operation's own, which is sent unless another is needed to keep the commit. */
export function sendKeeping(
  context: Context,
  { uuid, name, keeps }: DeploymentState,
  request: () => Promise<Progress>,
): Promise<Progress> {
  if (!keeps) return request();
  if (keeps.by === "rollback") return requestCommit(context, uuid, keeps.commit);
  // The step before this one pinned the commit that ran then.
  throw new Problem(
    "conflict",
    `"${name}" has been deployed meanwhile, and this would take it off ${shortCommit(keeps.commit)}. Repeat the call.`,
  );
}

import { type Command, Option } from "commander";
import type { Result } from "../core/result.ts";
import { rejectPlan } from "../engine/changes/reject.ts";
import { whyStale } from "../engine/journal/outcome.ts";
import { presentChange } from "../engine/output/present-change.ts";
import { CallScope } from "../engine/runtime/call-scope.ts";
import { LOCAL_PERSON } from "../engine/runtime/caller.ts";
import { renderResult } from "./render.ts";
import type { Shell } from "./shell.ts";
import { hasTerminal, printable } from "./terminal.ts";

const MAX_LISTED = 50;

interface ApproveOptions {
  confirm?: string;
  reject?: string | true;
  wait?: string;
  json?: boolean;
}

export function addApproveCommand(program: Command, shell: Shell): void {
  program
    .command("approve")
    .description("Show a plan and ask whether to run it. Without a change, list the plans that are waiting.")
    .argument("[change]")
    .addOption(new Option("--confirm <sentence>", "without a terminal: the plan's sentence, as for apply"))
    .addOption(
      new Option("--reject [reason]", "close the plan unrun, and tell its caller why").conflicts("confirm"),
    )
    .option("--wait <seconds>", "seconds to wait for the outcome (default 50)")
    .option("--json", "print the result as one line of JSON")
    .action(async (change: string | undefined, { confirm, reject, wait, json }: ApproveOptions) => {
      if (change === undefined) return shell.show(await waitingPlans(shell), json);
      if (reject !== undefined) return shell.show(await rejected(shell, change, reject), json);
      if (confirm !== undefined)
        return shell.show(await shell.call("apply", { change, confirm, wait }, { json }), json);

      const plan = await shell.call("changes", { change, wait: 0 }, { json, caller: LOCAL_PERSON });
      if (plan.outcome !== "planned") return shell.show(plan.change ? notWaiting(plan) : plan, json);
      if (hasTerminal()) return askAndApply(shell, plan, wait, json);
      const message =
        "Approving takes a person at a terminal. Without one this command is bound like an agent: " +
        'it needs the capability "full" and --confirm with the plan\'s sentence.';
      shell.show({ ...plan, outcome: "refused", reason: "capability", message, next: undefined }, json);
    });
}

/** Shows a plan to the person at the terminal, and runs it on their yes. */
export async function askAndApply(shell: Shell, plan: Result, wait: unknown, json = false): Promise<void> {
  // From the journal, because a person should see the whole diff even where a result would cut it.
  const stored = await (await shell.engine.journal()).get(plan.change ?? "");
  const scope = new CallScope(shell.engine, { caller: LOCAL_PERSON });
  const whole = stored ? await presentChange(scope, stored, "approver") : plan;
  const { data, unchecked }: Result = JSON.parse(JSON.stringify(scope.redactor.value(whole)));
  console.error(renderResult({ outcome: "planned", change: plan.change, data, unchecked }, shell.program));

  const prompts = await import("@clack/prompts");
  const message = `${printable(plan.confirm ?? "")}?`;
  if ((await prompts.confirm({ message, initialValue: false, output: process.stderr })) !== true) {
    const declined = `Nothing has changed. The plan can still be run with: ${shell.program} approve ${plan.change}`;
    return shell.show({ outcome: "planned", change: plan.change, message: declined }, json);
  }
  const args = { change: plan.change, confirm: plan.confirm, wait };
  shell.show(await shell.call("apply", args, { json, caller: LOCAL_PERSON }), json);
}

/** Rejecting takes no capability, since it can only keep a change from happening. */
async function rejected({ engine }: Shell, id: string, reason: string | true): Promise<Result> {
  await rejectPlan(new CallScope(engine, { caller: LOCAL_PERSON }), id, reason === true ? "" : reason);
  return { outcome: "ok", message: `The plan ${id} is rejected. It will not run.` };
}

function notWaiting({ outcome, reason, change, message }: Result): Result {
  if (reason === "stale") return { outcome: "refused", reason, change, message };
  return { outcome: "refused", reason: "conflict", change, message: `It has already run (${outcome}).` };
}

async function waitingPlans(shell: Shell): Promise<Result> {
  const plans = await (await shell.engine.journal()).list({ phase: "planned" }, MAX_LISTED);
  const rows = plans
    .filter((plan) => !whyStale(plan))
    .map(({ id, createdAt, title }) => [id, new Date(createdAt).toISOString(), title]);
  return { outcome: "ok", data: { columns: ["change", "at", "title"], rows } };
}

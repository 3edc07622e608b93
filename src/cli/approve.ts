import { type Command, Option } from "commander";
import type { Result } from "../core/result.ts";
import { rejectPlan } from "../engine/changes/reject.ts";
import { whyStale } from "../engine/journal/outcome.ts";
import { presentChange } from "../engine/output/present-change.ts";
import { CallScope } from "../engine/runtime/call-scope.ts";
import { LOCAL_PERSON } from "../engine/runtime/caller.ts";
import type { Cli } from "./cli.ts";
import { JSON_HELP } from "./options.ts";
import { renderResult } from "./render.ts";
import { hasTerminal, printable } from "./terminal.ts";

const MAX_LISTED = 50;

interface ApproveOptions {
  confirm?: string;
  reject?: string | true;
  wait?: string;
  json?: boolean;
}

export function addApproveCommand(program: Command, cli: Cli): void {
  program
    .command("approve")
    .description("Show a plan and ask whether to run it. Without a change, list the plans that are waiting.")
    .argument("[change]")
    .addOption(
      new Option("--confirm <sentence>", "without a terminal: the plan's confirm sentence, as for apply"),
    )
    .addOption(
      new Option("--reject [reason]", "reject the plan, and tell its caller why").conflicts("confirm"),
    )
    .option("--wait <seconds>", "seconds to wait for the outcome (default 50)")
    .option("--json", JSON_HELP)
    .action(async (change: string | undefined, { confirm, reject, wait, json }: ApproveOptions) => {
      if (change === undefined) return cli.show(await listWaitingPlans(cli), json);
      if (reject !== undefined) return cli.show(await runReject(cli, change, reject), json);
      if (confirm !== undefined)
        return cli.show(await cli.call("apply", { change, confirm, wait }, { json }), json);

      const plan = await cli.call("changes", { change, wait: 0 }, { json, caller: LOCAL_PERSON });
      if (plan.outcome !== "planned") return cli.show(plan.change ? describeNotWaiting(plan) : plan, json);
      if (hasTerminal()) return askAndApply(cli, plan, wait, json);
      const message =
        "Approval needs a person at a terminal. Without one, this command has an agent's permissions: " +
        'it needs the capability "full" and --confirm with the plan\'s confirm sentence.';
      cli.show({ ...plan, outcome: "refused", reason: "capability", message, next: undefined }, json);
    });
}

/** Shows a plan at the terminal, and runs it if the user approves. */
export async function askAndApply(cli: Cli, plan: Result, wait: unknown, json = false): Promise<void> {
  // Read the plan from the journal, because the approver must see the whole diff and a result may be truncated.
  const stored = await (await cli.engine.journal()).get(plan.change ?? "");
  const scope = new CallScope(cli.engine, { caller: LOCAL_PERSON });
  const whole = stored ? await presentChange(scope, stored, "approver") : plan;
  const { data, unchecked }: Result = JSON.parse(JSON.stringify(scope.redactor.value(whole)));
  console.error(renderResult({ outcome: "planned", change: plan.change, data, unchecked }, cli.program));

  const prompts = await import("@clack/prompts");
  const message = `${printable(plan.confirm ?? "")}?`;
  if ((await prompts.confirm({ message, initialValue: false, output: process.stderr })) !== true) {
    const declined = `Nothing has changed. The plan can still be run with: ${cli.program} approve ${plan.change}`;
    return cli.show({ outcome: "planned", change: plan.change, message: declined }, json);
  }
  const args = { change: plan.change, confirm: plan.confirm, wait };
  cli.show(await cli.call("apply", args, { json, caller: LOCAL_PERSON }), json);
}

/** Rejecting needs no capability, since it can only prevent a change. */
async function runReject({ engine }: Cli, id: string, reason: string | true): Promise<Result> {
  await rejectPlan(new CallScope(engine, { caller: LOCAL_PERSON }), id, reason === true ? "" : reason);
  return { outcome: "ok", message: `The plan ${id} is rejected. It will not run.` };
}

function describeNotWaiting({ outcome, reason, change, message }: Result): Result {
  if (reason === "stale") return { outcome: "refused", reason, change, message };
  return {
    outcome: "refused",
    reason: "conflict",
    change,
    message: `The change has already run (${outcome}).`,
  };
}

async function listWaitingPlans(cli: Cli): Promise<Result> {
  const plans = await (await cli.engine.journal()).list({ phase: "planned" }, MAX_LISTED);
  const rows = plans
    .filter((plan) => !whyStale(plan))
    .map(({ id, createdAt, title }) => [id, new Date(createdAt).toISOString(), title]);
  return { outcome: "ok", data: { columns: ["change", "at", "title"], rows } };
}

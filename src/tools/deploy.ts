import * as z from "zod";
import { Problem } from "../core/problem.ts";
import { onlyConnection, type Target } from "../engine/resolve/targets.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { StepRequest } from "../engine/steps/types.ts";
import { connection, MAX_TARGETS, text } from "./tool.ts";
import { targetsFor } from "./write-targets.ts";
import { defineWriteTool } from "./write-tool.ts";

export const deploy = defineWriteTool({
  name: "deploy",
  service: "deploy",
  description:
    "Deploy targets one at a time, or a tag; wait, then check that each is really up. A failure carries its build log.",
  positional: ["targets"],
  args: {
    targets: z.array(text).max(MAX_TARGETS).optional(),
    tag: text.optional(),
    force: z.boolean().optional().describe("rebuild without cache"),
    rollback_to: text.optional().describe("a commit or tag from get's history view"),
    rollback_on_failure: z.boolean().optional(),
    connection,
  },

  async buildIntent(scope, args) {
    const { targets = [], tag, force, rollback_to: rollbackTo } = args;
    if (targets.length > 0 === (tag !== undefined)) {
      throw new Problem("invalid_arguments", 'Pass either "targets" or "tag".');
    }
    if (rollbackTo !== undefined && targets.length !== 1) {
      throw new Problem(
        "invalid_arguments",
        '"rollback_to" names one version, so it takes exactly one target.',
      );
    }
    if (args.rollback_on_failure && (tag ?? rollbackTo) !== undefined) {
      throw new Problem(
        "invalid_arguments",
        tag === undefined
          ? 'Pass either "rollback_to" or "rollback_on_failure".'
          : `A tag's resources are deployed all at once, and cannot be rolled back. Pass them as "targets".`,
        { next: tag === undefined ? undefined : [{ tool: "find", args: { labels: tag } }] },
      );
    }
    if (tag !== undefined) return { steps: await tagSteps(scope, tag, force, args.connection) };
    const found = await targetsFor(scope, targets, "deploy", (kind) => kind.deploy);
    if (args.rollback_on_failure) return { steps: found.map((target) => stepWithRollback(target, force)) };
    return {
      steps: found.map(({ handle, id, member }) => ({ handle, ...member(id, { force, rollbackTo }) })),
    };
  },
});

function stepWithRollback({ handle, kind, id, ref }: Target, force?: boolean): StepRequest {
  if (kind.deployOrRollBack) return { handle, ...kind.deployOrRollBack(id, { force }) };
  throw new Problem(
    "unsupported",
    `${ref} cannot be rolled back, since no earlier version of a ${kind.kind} is kept. Deploy it without "rollback_on_failure".`,
  );
}

async function tagSteps(
  scope: CallScope,
  tag: string,
  force?: boolean,
  connection?: string,
): Promise<StepRequest[]> {
  const candidates = (await scope.connectAll(connection)).filter(({ provider }) => provider.deployTag);
  const handle = onlyConnection(candidates, "deploy a tag", "connection");
  const call = handle.provider.deployTag?.(tag, { force });
  return call ? [{ handle, ...call }] : [];
}

import * as z from "zod";
import { Problem } from "../core/problem.ts";
import { targets, text } from "./tool.ts";
import { targetsFor } from "./write-targets.ts";
import { defineWriteTool } from "./write-tool.ts";

export const setEnv = defineWriteTool({
  name: "set_env",
  service: "set_env",
  description:
    "Set or unset variables. Values arrive exactly. With redeploy, goes one target at a time and stops at the first that does not come up.",
  positional: ["targets"],
  args: {
    targets,
    set: z.record(z.string(), z.string()).optional().describe("name to value"),
    unset: z.array(text).optional(),
    preview: z.boolean().optional().describe("change the preview copies instead"),
    redeploy: z.boolean().optional(),
  },

  async buildIntent(scope, args) {
    const { set = {}, preview = false, redeploy } = args;
    const unset = [...new Set(args.unset)];
    // Register the values as secrets before any error can quote them.
    for (const [name, value] of Object.entries(set)) {
      if (!value.includes("{{")) scope.redactor.sent.learnVariable(name, value);
    }
    if (Object.keys(set).length + unset.length === 0) {
      throw new Problem("invalid_arguments", 'Pass "set", "unset" or both.');
    }
    const contradicted = unset.find((name) => Object.hasOwn(set, name));
    if (contradicted) throw new Problem("invalid_arguments", `${contradicted} is in both "set" and "unset".`);
    if (preview && redeploy) {
      throw new Problem(
        "invalid_arguments",
        '"redeploy" deploys production, which does not use preview variables. Leave one out.',
      );
    }

    const found = await targetsFor(scope, args.targets, "variables", (kind) => kind.env);
    const steps = found.flatMap(({ handle, id, ref, member }) => {
      const edits = member.edit(id, { set, unset, preview });
      const activation = redeploy ? [{ ...member.activate(id), activates: true }] : [];
      return [...edits, ...activation].map((call) => ({ ...call, handle, group: ref }));
    });
    return { steps };
  },
});

import * as z from "zod";
import { dismissLostChange, NothingToUndo } from "../engine/changes/redo.ts";
import { submitWrite } from "../engine/changes/submit.ts";
import { undoIntent } from "../engine/changes/undo.ts";
import { defineTool, text, writeOptions } from "./tool.ts";

export const undo = defineTool({
  name: "undo",
  needs: "write",
  description: "Reverse a change, if the state is still what the change left.",
  positional: ["change"],
  args: z.strictObject({ change: text, ...writeOptions }),
  run: (scope, args) =>
    submitWrite(scope, "undo", args, () => undoIntent(scope, args.change)).catch((error: unknown) => {
      if (error instanceof NothingToUndo && !args.dry_run) return dismissLostChange(scope, error);
      throw error;
    }),
});

import * as z from "zod";
import { redoIntent } from "../engine/changes/redo.ts";
import type { Workflow } from "./operation.ts";

/** Not resumable: after a failure, the changes that are still lost are offered again. */
export const redoChange: Workflow<{ change: string }> = {
  id: "stack.redo_change",
  summary: "Make a change again that a reload or restart of Caddy took away",
  keywords: "lost reapply replay repeat",
  effect: "write",
  method: "POST",
  path: "/changes/{change}/redo",
  needs: ["caddy"],
  args: z.strictObject({ change: z.string().min(1) }),
  buildIntent: (scope, { change }) => redoIntent(scope, change),
};

import * as z from "zod";
import { withBatchOfFixes } from "./batch-call.ts";
import { cursor, defineTool, text } from "./tool.ts";

export const diagnose = defineTool({
  name: "diagnose",
  needs: "read",
  description:
    "Why is it down? Follows a domain, URL, IP or resource from DNS to database, and names the broken hop and the fix. With no target, sweeps everything.",
  positional: ["target"],
  args: z.strictObject({ target: text.optional(), cursor }),

  async run(scope, { target, cursor }) {
    const { runDiagnosis } = await import("../engine/queries/diagnose.ts");
    return {
      ...withBatchOfFixes(scope, await runDiagnosis(scope, target)),
      paging: { query: ["diagnose", target], cursor },
    };
  },
});

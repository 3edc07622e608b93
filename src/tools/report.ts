import * as z from "zod";
import { withBatchOfFixes } from "./batch-call.ts";
import { connection, cursor, defineTool, oneOrAll } from "./tool.ts";

export const report = defineTool({
  name: "report",
  needs: "read",
  description:
    "Computed answers over all providers: what there is, costs, is wasted, is open or expiring, lacks backups, is full.",
  positional: ["topic"],
  args: z.strictObject({
    topic: z.enum(["overview", "cost", "unused", "exposure", "backups", "capacity"]),
    connection,
    cursor,
  }),

  async run(scope, { cursor, ...args }) {
    const { runReport } = await import("../engine/queries/report.ts");
    return {
      ...withBatchOfFixes(scope, await runReport(scope, args.topic, oneOrAll(args.connection))),
      paging: { query: args, cursor },
    };
  },
});

import type { Environment } from "../config/types.ts";
import type { JsonObject, Outcome, Result } from "../core/result.ts";
import { commandLineFor } from "./command-line.ts";
import { EXIT_ERROR, Shell } from "./shell.ts";
import { paint } from "./terminal.ts";

/** Real calls against the demo estate. It fails if one of them does not end as the story says. */
export async function giveTour(env: Environment, cutPower: () => void): Promise<number> {
  const shell = new Shell(env, "stackhand");
  let asTold = true;
  const show = async (story: string, expected: Outcome, tool: string, args: JsonObject): Promise<Result> => {
    console.log(
      `\n${paint("cyan", `# ${story}`)}\n${paint("bold", `$ ${commandLineFor(shell.program, { tool, args })}`)}`,
    );
    const result = await shell.call(tool, args);
    shell.show({ ...result, next: undefined });
    asTold &&= result.outcome === expected;
    return result;
  };

  try {
    cutPower();
    const diagnosis = await show("The blog is down. Why?", "ok", "diagnose", { target: "blog.example.com" });
    const [fix] = diagnosis.next ?? [];
    if (!fix) return EXIT_ERROR;
    await show("The diagnosis names the call that fixes it.", "ok", fix.tool, fix.args);
    const exposure = await show(
      "Give the blog a second domain: record and route, as one change.",
      "ok",
      "expose",
      {
        domain: "news.example.com",
        to: "blog",
      },
    );
    await show("Changes can be undone.", "ok", "undo", { change: exposure.change });
    await show(
      "Anything destructive is only planned, with what else it would break.",
      "planned",
      "write_operation",
      {
        operation: "hetzner.delete_server",
        args: { id: "web-2" },
      },
    );
    await show("What does it all cost?", "ok", "report", { topic: "cost" });
    console.log(
      `\nTry it yourself, or with an agent: "stackhand demo up" keeps this stack. "stackhand demo serve" shows the dashboard.`,
    );
    return asTold ? 0 : EXIT_ERROR;
  } finally {
    await shell.close();
  }
}

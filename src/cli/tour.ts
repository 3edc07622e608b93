import type { Environment } from "../config/types.ts";
import type { JsonObject, Outcome, Result } from "../core/result.ts";
import { Cli, EXIT_ERROR } from "./cli.ts";
import { commandLineFor } from "./command-line.ts";
import { paint } from "./terminal.ts";

/** Makes real calls against the simulated stack. Fails if a call does not have the expected outcome. */
export async function runTour(env: Environment, cutPower: () => void): Promise<number> {
  const cli = new Cli(env, "stackhand");
  let allAsExpected = true;
  const show = async (
    caption: string,
    expected: Outcome,
    tool: string,
    args: JsonObject,
  ): Promise<Result> => {
    console.log(
      `\n${paint("cyan", `# ${caption}`)}\n${paint("bold", `$ ${commandLineFor(cli.program, { tool, args })}`)}`,
    );
    const result = await cli.call(tool, args);
    cli.show({ ...result, next: undefined });
    allAsExpected &&= result.outcome === expected;
    return result;
  };

  try {
    cutPower();
    const diagnosis = await show("The blog is down. Why?", "ok", "diagnose", { target: "blog.example.com" });
    const [fix] = diagnosis.next ?? [];
    if (!fix) return EXIT_ERROR;
    await show("The diagnosis names the call that fixes it.", "ok", fix.tool, fix.args);
    await show("The status page is down too. Its container says why.", "ok", "diagnose", {
      target: "status.example.com",
    });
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
      `\nTry it yourself, or with an agent: "stackhand demo up" keeps this stack running. "stackhand demo serve" shows the dashboard.`,
    );
    return allAsExpected ? 0 : EXIT_ERROR;
  } finally {
    await cli.close();
  }
}

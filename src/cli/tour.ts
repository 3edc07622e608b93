import type { Environment } from "../config/types.ts";
import type { Fields, Outcome, Result } from "../core/result.ts";
import { commandLineFor } from "./command-line.ts";
import { EXIT_ERROR, Shell } from "./shell.ts";
import { paint } from "./terminal.ts";

/** Real calls against the demo estate. It fails if one of them does not end as the story says. */
export async function giveTour(env: Environment): Promise<number> {
  const shell = new Shell(env, "stackhand");
  let asTold = true;
  const show = async (story: string, expected: Outcome, tool: string, args: Fields): Promise<Result> => {
    console.log(
      `\n${paint("cyan", `# ${story}`)}\n${paint("bold", `$ ${commandLineFor(shell.program, { tool, args })}`)}`,
    );
    const result = await shell.call(tool, args);
    shell.show({ ...result, next: undefined });
    asTold &&= result.outcome === expected;
    return result;
  };

  try {
    await show("What is running?", "ok", "find", { kind: "application" });
    const rotation = await show(
      "Rotate a secret without seeing it, and check that the app comes back.",
      "ok",
      "set_env",
      {
        targets: ["api"],
        set: { SESSION_SECRET: "{{generate}}" },
        redeploy: true,
      },
    );
    await show("Changes can be undone.", "ok", "undo", { change: rotation.change });
    await show("A deployment that fails is reported as failed, with the reason.", "failed", "deploy", {
      targets: ["admin"],
    });
    await show("Anything destructive is only planned, until it is confirmed.", "planned", "write_operation", {
      operation: "coolify.delete_application",
      args: { uuid: "blog" },
    });
    await show("It is all in the journal.", "ok", "changes", {});
    console.log(
      `\nTry any command, such as "stackhand demo get shop", or give an agent "stackhand demo mcp".`,
    );
    return asTold ? 0 : EXIT_ERROR;
  } finally {
    await shell.close();
  }
}

import { eventually } from "./eventually.ts";
import { outputIfInstalled } from "./installed.ts";
import { program, startProgram } from "./program.ts";

export const hasPseudoTerminal = outputIfInstalled("script", ["--version"]) !== undefined;

/** Runs a command in a pseudo-terminal. Each answer is `[prompt, keys]`, typed once that text has newly appeared. */
export async function atTerminal(args, env, ...answers) {
  const command = `stty cols 200 rows 50; "$PROGRAM" ${args.join(" ")}`;
  const { child, done } = startProgram(
    ["-qec", command, "/dev/null"],
    { ...env, PROGRAM: program },
    "script",
  );
  let seen = "";
  child.stdout.on("data", (chunk) => {
    seen += chunk;
  });
  for (const [prompt, keys] of answers) {
    await eventually(() => {
      if (!seen.includes(prompt)) throw new Error(`"${prompt}" was not asked. The terminal shows:\n${seen}`);
    });
    seen = "";
    child.stdin.write(keys);
  }
  return done;
}

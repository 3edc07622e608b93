import { randomBytes } from "node:crypto";
import type { Program } from "../../config/types.ts";
import { dockerLaunchOf } from "../../core/docker.ts";

/** The command line, folder and environment for one start of a program. */
export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** A command that removes the program's container. */
  cleanUp?: string[];
}

/** `env` is the program's whole environment. */
export function launchOf(connection: string, program: Program, env: Record<string, string>): Launch {
  const declared = Object.keys(program.env);
  // Substitute only declared variables, and only in arguments, so that an inline shell script keeps its own.
  const argv = program.argv.map((word, index) =>
    word.replace(/\$\{(\w+)\}/g, (text, name: string) =>
      index > 0 && declared.includes(name) ? (env[name] ?? text) : text,
    ),
  );
  const docker = dockerLaunchOf(argv);
  if (!docker) return { argv, cwd: program.cwd, env };

  const passed = docker.flags.flatMap(({ name, value }) =>
    name === "-e" || name === "--env" ? value?.split("=")[0] : [],
  );
  // Pass variables by name only, so that their values stay out of the process list.
  const added = declared
    .filter((name) => !passed.includes(name) && !name.startsWith("DOCKER_"))
    .flatMap((name) => ["-e", name]);
  if (!docker.flags.some(({ name }) => /^(-\w*i\w*|--interactive)$/.test(name))) added.push("-i");
  const withFlags = (flags: string[]) => argv.toSpliced(docker.flagsAt, 0, ...flags);
  if (docker.verb === "exec") return { argv: withFlags(added), cwd: program.cwd, env };

  const container = `stackhand-${connection}-${randomBytes(6).toString("hex")}`;
  const cleanUp = [...docker.client, "rm", "-f", container];
  return { argv: withFlags(["--name", container, ...added]), cwd: program.cwd, env, cleanUp };
}

import { randomBytes } from "node:crypto";
import type { Program } from "../../config/types.ts";
import { dockerLaunchOf } from "../../core/docker.ts";

/** One start of a program. */
export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** Removes what outlives the program. */
  cleanUp?: string[];
}

/** `env` is the program's whole environment. */
export function launchOf(connection: string, program: Program, env: Record<string, string>): Launch {
  const declared = Object.keys(program.env);
  // Only arguments, and only declared variables: a shell script among them keeps its own.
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
  // By name alone, so that the values stay out of the process list.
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

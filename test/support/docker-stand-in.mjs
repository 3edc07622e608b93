#!/usr/bin/env node
// Stands in for the Docker client, through a link named "docker": it records its arguments beside that link, and
// runs the unruly server with only the variables that -e passes, as a container would get them.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const args = process.argv.slice(2);
const record = { args, host: process.env.DOCKER_HOST };
appendFileSync(join(dirname(process.argv[1]), "calls"), `${JSON.stringify(record)}\n`);

if (args[0] !== "rm") {
  const env = {};
  let at = 1;
  for (; args[at].startsWith("-"); at++) {
    if (args[at] === "-e") {
      const [name, ...value] = args[++at].split("=");
      env[name] = value.length > 0 ? value.join("=") : process.env[name];
    } else if (["--name", "-p", "-v"].includes(args[at])) at++;
  }
  const server = fileURLToPath(new URL("./unruly-server.mjs", import.meta.url));
  spawn(process.execPath, [server, ...args.slice(at + 1)], { env, stdio: "inherit" }).on(
    "exit",
    process.exit,
  );
}

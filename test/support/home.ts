import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { startProgram } from "./program.ts";
import { scratchDir } from "./stack.ts";

/** A scratch home folder with these files, for commands that look in the user's. */
export function scratchHome(files = {}, home = scratchDir()) {
  const path = (name) => join(home, name);
  const write = (name, text, mode) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), text, { mode });
  };
  for (const [name, text] of Object.entries(files)) write(name, text);
  return {
    home,
    env: { HOME: home },
    path,
    write,
    read: (name) => readFileSync(path(name), "utf8"),
    list: () => readdirSync(home, { recursive: true }).sort(),
  };
}

/** Runs a command without a terminal, with this on its standard input. */
export function cliWithInput(args, env, input) {
  const { child, done } = startProgram(args, env);
  child.stdin.on("error", () => {}).end(input);
  return done;
}

/** Stands in for `secret-tool`: one entry, in `$HOME/keyring`, and each call's arguments in `$HOME/calls`. */
export const SECRET_TOOL = `#!/bin/sh
echo "$@" >> "$HOME/calls"
[ -n "$DBUS_SESSION_BUS_ADDRESS" ] || exit 1
if [ "$1" = store ]; then cat > "$HOME/keyring"; else cat "$HOME/keyring"; fi
`;

import { runCommand } from "../config/command.ts";
import { keychainLookupCommand, keychainStoreCommand } from "../config/keychain.ts";
import { homeFolder } from "../config/paths.ts";
import type { Environment } from "../config/types.ts";
import { hasReason, Problem } from "../core/problem.ts";
import { findOnPath } from "./programs.ts";

const SERVICE = "stackhand";
/** Long enough for the user to answer an unlock prompt. */
const TIMEOUT_MS = 120_000;
const FIX = "Unlock the keychain, or keep the token in a file with --store file.";

export function hasKeychain(env: Environment): boolean {
  const [program = ""] = keychainLookupCommand({ service: SERVICE, account: "" }).argv;
  return findOnPath(program, env).length > 0;
}

/** Returns the entry's service and account. Never overwrites another secret, which another config file may rely on. */
export async function storeInKeychain(account: string, secret: string, env: Environment) {
  if (!hasKeychain(env)) {
    throw new Problem(
      "unsupported",
      "No keychain program is on the PATH. On Linux install secret-tool; or keep the token in a file with --store file.",
    );
  }
  const names = { service: SERVICE, account };
  const run = async (command: ReturnType<typeof keychainStoreCommand>) => {
    const settings = {
      cwd: homeFolder(env),
      env: { ...env, ...command.env },
      timeoutMs: TIMEOUT_MS,
      fix: FIX,
    };
    return new TextDecoder().decode(await runCommand({ ...command, ...settings })).trim();
  };
  const resolveDns = () =>
    run(keychainLookupCommand(names)).catch((error: unknown) => {
      // The keychain programs exit with the same status for a missing entry and for a failure.
      if (hasReason(error, "credential_missing")) return "";
      throw error;
    });

  const present = await resolveDns();
  if (present === secret) return names;
  if (present) {
    throw new Problem(
      "conflict",
      `The keychain holds another secret as ${SERVICE}/${account}, which was not overwritten. Delete it, or choose another name.`,
    );
  }
  await run(keychainStoreCommand(names, secret));
  if ((await resolveDns()) === secret) return names;
  throw new Problem("credential_missing", `The token could not be read back from the keychain. ${FIX}`);
}

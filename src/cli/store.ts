import type { Command } from "commander";
import type { Shell } from "./shell.ts";

const JSON_HELP = "print the result as one line of JSON";
const YES_HELP = "do not ask; without a terminal, nothing changes unless this is given";

export interface StoreFlags {
  yes?: boolean;
  json?: boolean;
}

export function addStoreCommands(program: Command, shell: Shell): void {
  const store = program
    .command("store")
    .description("Look after the journal and the database that holds it.");
  const actions = () => import("./store-actions.ts");

  store
    .command("move")
    .description(
      "Move the keys, journal, spend and audit log from SQLite to the empty database at STACKHAND_DATABASE_URL.",
    )
    .option("--json", JSON_HELP)
    .action(async ({ json }: StoreFlags) => shell.show(await (await actions()).move(shell), json));

  store
    .command("prune")
    .description("Delete old changes from the journal, with the secrets that they hold.")
    .requiredOption("--older-than <age>", "such as 90d, or a date")
    .option("--yes", YES_HELP)
    .option("--json", JSON_HELP)
    .action(async (flags: StoreFlags & { olderThan: string }) =>
      shell.show(await (await actions()).prune(shell, flags), flags.json),
    );

  store
    .command("reset-secret")
    .description("Go on with the present secret, or a new one, after the store's own was lost.")
    .option("--yes", YES_HELP)
    .option("--json", JSON_HELP)
    .action(async (flags: StoreFlags) => shell.show(await (await actions()).reset(shell, flags), flags.json));

  store
    .command("forget-logins")
    .description("Let each user and password that Robot has rejected be tried once more.")
    .option("--json", JSON_HELP)
    .action(async ({ json }: StoreFlags) => shell.show(await (await actions()).forgetLogins(shell), json));
}

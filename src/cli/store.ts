import type { Command } from "commander";
import type { Cli } from "./cli.ts";
import { JSON_HELP } from "./options.ts";

const YES_HELP = "do not ask; without a terminal, nothing changes unless this is given";

export interface StoreFlags {
  yes?: boolean;
  json?: boolean;
}

export function addStoreCommands(program: Command, cli: Cli): void {
  const store = program.command("store").description("Maintain the journal and its database.");
  const actions = () => import("./store-actions.ts");

  store
    .command("move")
    .description(
      "Move the keys, journal, spend and audit log from SQLite to the empty database at STACKHAND_DATABASE_URL.",
    )
    .option("--json", JSON_HELP)
    .action(async ({ json }: StoreFlags) => cli.show(await (await actions()).runMove(cli), json));

  store
    .command("prune")
    .description("Delete old changes from the journal, with the secrets that they hold.")
    .requiredOption("--older-than <age>", "such as 90d, or a date")
    .option("--yes", YES_HELP)
    .option("--json", JSON_HELP)
    .action(async (flags: StoreFlags & { olderThan: string }) =>
      cli.show(await (await actions()).runPrune(cli, flags), flags.json),
    );

  store
    .command("reset-secret")
    .description("After the store's secret was lost, switch to the current secret or a new one.")
    .option("--yes", YES_HELP)
    .option("--json", JSON_HELP)
    .action(async (flags: StoreFlags) =>
      cli.show(await (await actions()).runResetSecret(cli, flags), flags.json),
    );

  store
    .command("forget-logins")
    .description("Allow one more attempt with each login that Robot has rejected.")
    .option("--json", JSON_HELP)
    .action(async ({ json }: StoreFlags) => cli.show(await (await actions()).runForgetLogins(cli), json));
}

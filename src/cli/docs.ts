import type { Command } from "commander";
import { CallScope } from "../engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import type { Cli } from "./cli.ts";
import { JSON_HELP } from "./options.ts";

export function addDocsCommands(program: Command, cli: Cli): void {
  const docs = program
    .command("docs")
    .description("Search troubleshooting notes and Coolify's documentation.");
  docs
    .command("search", { isDefault: true })
    .description("Search the notes and the downloaded index, offline.")
    .argument("<words...>")
    .option("--json", JSON_HELP)
    .action(async (words: string[], { json }: { json?: boolean }) => {
      const { searchDocs } = await import("../workflows/search-docs.ts");
      const scope = new CallScope(cli.engine, { caller: LOCAL_AGENT });
      cli.show(
        { outcome: "ok", ...(await searchDocs.run(scope, { query: words.join(" "), limit: 3 })) },
        json,
      );
    });
  docs
    .command("sync")
    .description("Download the index of Coolify's documentation, so that searches include it.")
    .option("--url <address>", "the address of the llms.txt index, if not coolify.io's")
    .option("--json", JSON_HELP)
    .action(async ({ url, json }: { url?: string; json?: boolean }) => {
      const { COOLIFY_INDEX, syncDocs } = await import("../search/docs/sync.ts");
      const pages = await syncDocs(cli.engine.config.dataDir, url ?? COOLIFY_INDEX);
      cli.show({ outcome: "ok", data: { pages } }, json);
    });
}

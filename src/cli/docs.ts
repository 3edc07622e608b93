import type { Command } from "commander";
import { CallScope } from "../engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import type { Shell } from "./shell.ts";

export function addDocsCommands(program: Command, shell: Shell): void {
  const docs = program
    .command("docs")
    .description("Search troubleshooting notes and Coolify's documentation.");
  docs
    .command("search", { isDefault: true })
    .description("Search them, offline.")
    .argument("<words...>")
    .option("--json", "print the result as one line of JSON")
    .action(async (words: string[], { json }: { json?: boolean }) => {
      const { searchDocs } = await import("../workflows/search-docs.ts");
      const scope = new CallScope(shell.engine, { caller: LOCAL_AGENT });
      shell.show(
        { outcome: "ok", ...(await searchDocs.run(scope, { query: words.join(" "), limit: 3 })) },
        json,
      );
    });
  docs
    .command("sync")
    .description("Download the index of Coolify's documentation, for searches from then on.")
    .option("--url <address>", "where its llms.txt is, if not at coolify.io")
    .option("--json", "print the result as one line of JSON")
    .action(async ({ url, json }: { url?: string; json?: boolean }) => {
      const { COOLIFY_INDEX, syncDocs } = await import("../search/docs/sync.ts");
      const pages = await syncDocs(shell.engine.config.dataDir, url ?? COOLIFY_INDEX);
      shell.show({ outcome: "ok", data: { pages } }, json);
    });
}

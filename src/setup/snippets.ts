import type { Client } from "./clients.ts";
import { entryFor } from "./entry.ts";
import { printYaml } from "./formats/yaml.ts";
import type { LaunchEntry } from "./launch-entry.ts";

/** A client whose file is never edited: DSH's holds code, and LiteLLM's has no fixed place. */
export interface PrintedClient {
  id: string;
  title: string;
  where: string;
  document(name: string, server: object): unknown;
}

export const printedClients: PrintedClient[] = [
  {
    id: "dsh",
    title: "DSH",
    where: "cordis.patch.yml in $DSH_HOME, by default ~/.dsh",
    document: (name, server) => [
      {
        insert: [{ id: name, name: "@deepseek-ai/dsh-mcp-client", config: { serverName: name, ...server } }],
      },
    ],
  },
  {
    id: "litellm",
    title: "LiteLLM",
    where: "the proxy's config.yaml",
    // LiteLLM joins server and tool names with a hyphen, and so allows none in a server's name.
    document: (name, server) => ({ mcp_servers: { [name.replaceAll("-", "_")]: server } }),
  },
];

/** A whole file with this one server. */
export function snippetFor(client: Client | PrintedClient, launch: LaunchEntry): string {
  if ("document" in client) {
    return printYaml(client.document(launch.name, { transport: "stdio", ...entryFor("plain", launch) }));
  }
  return client.format.set("", [client.key, launch.name], entryFor(client.shape, launch));
}

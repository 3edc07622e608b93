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
    // It joins a server's name to its tools' with a hyphen, and so allows none in the name.
    document: (name, server) => ({ mcp_servers: { [name.replaceAll("-", "_")]: server } }),
  },
];

/** A whole file with this one server. */
export function snippetFor(client: Client | PrintedClient, pointer: LaunchEntry): string {
  if ("document" in client) {
    return printYaml(client.document(pointer.name, { transport: "stdio", ...entryFor("plain", pointer) }));
  }
  return client.format.set("", [client.key, pointer.name], entryFor(client.shape, pointer));
}

import { dirname, join } from "node:path";
import { describeInvalidName } from "../connection-name.ts";
import { ConfigDocument } from "../document.ts";
import { missingFileError, readConfigBytes } from "../file.ts";
import { isPath } from "../pasted-tokens.ts";
import { configFolder, homeFolder, ifAbsolute, pathVariable, resolvePath } from "../paths.ts";
import { listConnectionEntries, readSection } from "../section.ts";
import type { Environment } from "../types.ts";
import { type EntrySettings, entrySchema, HETZNER_MCP_RULES, hetznerMcpFileSchema } from "./schema.ts";

const PATH_VARIABLE = "HETZNER_MCP_CONFIG";

export interface Entry {
  name: string;
  settings: EntrySettings;
  document: ConfigDocument;
}

export interface HetznerMcpFile {
  entries: Map<string, Entry>;
  defaultConnection?: { name: string; subject: string };
}

/** Reads hetzner-mcp's config file, merged over the file that it `extends`. */
export function readHetznerMcpFile(env: Environment): HetznerMcpFile {
  const document = findDocument(env);
  if (!document) return { entries: new Map() };
  const top = readLayer(document);
  if (!top.extends) return top;

  const baseDocument = openBase(document, top.extends, env);
  const base = readLayer(baseDocument);
  if (base.extends) {
    throw baseDocument.error(
      ["extends"],
      `${document.path} extends this file, and only one level of "extends" is allowed. Move the connections here, and remove the key.`,
    );
  }
  return {
    entries: new Map([...base.entries, ...top.entries]),
    defaultConnection: top.defaultConnection ?? base.defaultConnection,
  };
}

/** A project's `.hetzner-mcp.json` is not looked for: a cloned repository must not be able to run a command. */
function findDocument(env: Environment): ConfigDocument | undefined {
  const named = pathVariable(env, PATH_VARIABLE);
  if (named) {
    const document = openDocument(named);
    if (!document) throw missingFileError(named, PATH_VARIABLE);
    return document;
  }
  // With an explicit config file, as in the demo, no connection may come from the home folder as well.
  if (env.STACKHAND_CONFIG) return undefined;
  const folder = ifAbsolute(env.XDG_CONFIG_HOME) ?? configFolder(env);
  return (
    openDocument(join(folder, "hetzner-mcp", "config.json")) ??
    openDocument(join(homeFolder(env), ".hetzner-mcp", "config.json"))
  );
}

function openDocument(path: string, chosenBy = PATH_VARIABLE): ConfigDocument | undefined {
  const bytes = readConfigBytes(path, chosenBy);
  return bytes && new ConfigDocument(path, bytes);
}

function openBase(document: ConfigDocument, written: string, env: Environment): ConfigDocument {
  const path = resolvePath(written, dirname(document.path), env);
  const base = openDocument(path, `"extends" at ${document.place(["extends"])}`);
  if (base) return base;
  const shown = isPath(written) ? path : "a file";
  throw document.error(
    ["extends"],
    `"extends" names ${shown}, which does not exist. Correct it, or remove it.`,
  );
}

function readLayer(document: ConfigDocument): HetznerMcpFile & { extends?: string } {
  const top = readSection(document, [], document.value, hetznerMcpFileSchema, HETZNER_MCP_RULES);
  if (!top.connections && !top.extends) {
    throw document.error([], 'this hetzner-mcp file has no "connections". Add them, or remove the file.');
  }
  const entries = new Map<string, Entry>();
  for (const [name, value] of listConnectionEntries(document, top.connections)) {
    const at = ["connections", name];
    const invalid = describeInvalidName(name);
    if (invalid) throw document.error(at, invalid);
    entries.set(name, {
      name,
      document,
      settings: readSection(document, at, value, entrySchema, HETZNER_MCP_RULES),
    });
  }
  const subject = `${document.place(["defaultConnection"])}: "defaultConnection"`;
  const defaultConnection = top.defaultConnection ? { name: top.defaultConnection, subject } : undefined;
  return { entries, defaultConnection, extends: top.extends };
}

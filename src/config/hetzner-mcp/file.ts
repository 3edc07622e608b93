import { dirname, join } from "node:path";
import { ConfigDocument } from "../document.ts";
import { missingFile, readBytes } from "../file.ts";
import { isPath, quoteName } from "../literals.ts";
import { absolute, configFolder, homeFolder, pathVariable, resolvePath } from "../paths.ts";
import { CONNECTION_NAME, CONNECTION_NAME_RULE } from "../schema.ts";
import { connectionsIn, readSection } from "../section.ts";
import type { Environment } from "../types.ts";
import { type EntrySettings, entrySchema, FORMAT, movedFileSchema } from "./schema.ts";

const PATH_VARIABLE = "HETZNER_MCP_CONFIG";

export interface Entry {
  name: string;
  settings: EntrySettings;
  document: ConfigDocument;
}

export interface MovedFile {
  entries: Map<string, Entry>;
  preferred?: { name: string; subject: string };
}

/** hetzner-mcp's config file, over the one that it extends. */
export function readMovedFile(env: Environment): MovedFile {
  const document = findDocument(env);
  if (!document) return { entries: new Map() };
  const top = readLayer(document);
  if (!top.extends) return top;

  const baseDocument = openBase(document, top.extends, env);
  const base = readLayer(baseDocument);
  if (base.extends) {
    throw baseDocument.error(
      ["extends"],
      `${document.path} extends this file, and "extends" goes one level only. Move the connections here, and remove the key.`,
    );
  }
  return { entries: new Map([...base.entries, ...top.entries]), preferred: top.preferred ?? base.preferred };
}

/** Its `.hetzner-mcp.json` is left out: a cloned repository must not be able to run a command. */
function findDocument(env: Environment): ConfigDocument | undefined {
  const named = pathVariable(env, PATH_VARIABLE);
  if (named) {
    const document = open(named);
    if (!document) throw missingFile(named, PATH_VARIABLE);
    return document;
  }
  // Whoever names a config file, as the demo does, must not get connections from the home folder as well.
  if (env.STACKHAND_CONFIG) return undefined;
  const folder = absolute(env.XDG_CONFIG_HOME) ?? configFolder(env);
  return (
    open(join(folder, "hetzner-mcp", "config.json")) ??
    open(join(homeFolder(env), ".hetzner-mcp", "config.json"))
  );
}

function open(path: string, chosenBy = PATH_VARIABLE): ConfigDocument | undefined {
  const bytes = readBytes(path, chosenBy);
  return bytes && new ConfigDocument(path, bytes);
}

function openBase(document: ConfigDocument, written: string, env: Environment): ConfigDocument {
  const path = resolvePath(written, dirname(document.path), env);
  const base = open(path, `"extends" at ${document.place(["extends"])}`);
  if (base) return base;
  const shown = isPath(written) ? path : "a file";
  throw document.error(
    ["extends"],
    `"extends" names ${shown}, which does not exist. Correct it, or remove it.`,
  );
}

function readLayer(document: ConfigDocument): MovedFile & { extends?: string } {
  const top = readSection(document, [], document.value, movedFileSchema, FORMAT);
  if (!top.connections && !top.extends) {
    throw document.error([], 'this file of hetzner-mcp has no "connections". Add them, or remove the file.');
  }
  const entries = new Map<string, Entry>();
  for (const [name, value] of connectionsIn(document, top.connections)) {
    const at = ["connections", name];
    if (!CONNECTION_NAME.test(name)) {
      throw document.error(at, `${quoteName(name)} cannot be a connection name. ${CONNECTION_NAME_RULE}`);
    }
    entries.set(name, { name, document, settings: readSection(document, at, value, entrySchema, FORMAT) });
  }
  const subject = `${document.place(["defaultConnection"])}: "defaultConnection"`;
  const preferred = top.defaultConnection ? { name: top.defaultConnection, subject } : undefined;
  return { entries, preferred, extends: top.extends };
}

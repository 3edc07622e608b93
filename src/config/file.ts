import { readFileSync } from "node:fs";
import { codeOf } from "../core/problem.ts";
import { isFields } from "../core/result.ts";
import { ConfigDocument } from "./document.ts";
import { configPath } from "./paths.ts";
import { FILE_VERSION, fileSchema } from "./schema.ts";
import { readSection } from "./section.ts";
import { ConfigError, type Environment } from "./types.ts";

/** The config file and its top-level settings. Without a file they are those of an empty one. */
export function readConfigFile(env: Environment) {
  const path = configPath(env);
  const document = new ConfigDocument(path, readBytes(path, env.STACKHAND_CONFIG !== undefined));

  // Comes first, because a newer file is likely to hold keys that are unknown here.
  const version = isFields(document.value) ? document.value.version : undefined;
  if (typeof version === "number" && version > FILE_VERSION) {
    throw document.error(
      ["version"],
      `the file is version ${version}, and this Stackhand reads version ${FILE_VERSION}. Upgrade Stackhand.`,
    );
  }
  return { document, settings: readSection(document, [], document.value, fileSchema) };
}

function readBytes(path: string, required: boolean): Uint8Array {
  try {
    return readFileSync(path);
  } catch (error) {
    const code = codeOf(error);
    if (code === "ENOENT" || code === "ENOTDIR") {
      if (!required) return new Uint8Array();
      throw new ConfigError(`STACKHAND_CONFIG names ${path}, which does not exist. Correct it, or unset it.`);
    }
    if (code === "EISDIR") {
      throw new ConfigError(`${path} is a folder. Set STACKHAND_CONFIG to the config file itself.`);
    }
    throw new ConfigError(`${path} cannot be read (${code}). Check its owner and permissions.`);
  }
}

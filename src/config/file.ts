import { MIB, readAtMost } from "../core/limited-file.ts";
import { codeOf } from "../core/problem.ts";
import { isJsonObject } from "../core/result.ts";
import { ConfigDocument } from "./document.ts";
import { configPath } from "./paths.ts";
import { FILE_VERSION, fileSchema } from "./schema.ts";
import { readSection } from "./section.ts";
import { ConfigError, type Environment } from "./types.ts";
import { isWorldWritable } from "./world-writable.ts";

/** Reads the config file and its top-level settings. A missing file counts as an empty one. */
export function readConfigFile(env: Environment, unsaved?: Uint8Array) {
  const path = configPath(env);
  const bytes = unsaved ?? readConfigBytes(path, "STACKHAND_CONFIG");
  if (!bytes && env.STACKHAND_CONFIG) throw missingFileError(path, "STACKHAND_CONFIG");
  const document = new ConfigDocument(path, bytes ?? new Uint8Array());

  // Check the version first, because a newer file is likely to have keys that this version does not know.
  const version = isJsonObject(document.value) ? document.value.version : undefined;
  if (typeof version === "number" && version > FILE_VERSION) {
    throw document.error(
      ["version"],
      `the file is version ${version}, and this Stackhand reads version ${FILE_VERSION}. Upgrade Stackhand.`,
    );
  }
  return { document, settings: readSection(document, [], document.value, fileSchema) };
}

/** The bytes of a config file, or undefined if it does not exist. `variable` is the setting that chose the path. */
export function readConfigBytes(path: string, variable: string): Uint8Array | undefined {
  let bytes: Uint8Array | undefined;
  try {
    bytes = readAtMost(path, MIB);
  } catch (error) {
    const code = codeOf(error);
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    if (code === "EISDIR") {
      throw new ConfigError(`${path} is a folder. Set ${variable} to the config file itself.`);
    }
    throw new ConfigError(`${path} cannot be read (${code}). Check its owner and permissions.`);
  }
  if (!bytes)
    throw new ConfigError(`${path} is larger than 1 MiB, the limit for a config file. Check ${variable}.`);
  if (isWorldWritable(path)) {
    throw new ConfigError(
      `Any user can change ${path}, which can run commands and redirect tokens. Review its content, and run: chmod o-w ${JSON.stringify(path)}`,
    );
  }
  return bytes;
}

export function missingFileError(path: string, variable: string): ConfigError {
  return new ConfigError(`${variable} names ${path}, which does not exist. Correct it, or unset it.`);
}

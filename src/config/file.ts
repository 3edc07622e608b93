import { MIB, readAtMost } from "../core/limited-file.ts";
import { codeOf } from "../core/problem.ts";
import { isJsonObject } from "../core/result.ts";
import { ConfigDocument } from "./document.ts";
import { isOpenToChange } from "./open-to-change.ts";
import { configPath } from "./paths.ts";
import { FILE_VERSION, fileSchema } from "./schema.ts";
import { readSection } from "./section.ts";
import { ConfigError, type Environment } from "./types.ts";

/** The config file and its top-level settings. Without a file they are those of an empty one. */
export function readConfigFile(env: Environment, unsaved?: Uint8Array) {
  const path = configPath(env);
  const bytes = unsaved ?? readBytes(path, "STACKHAND_CONFIG");
  if (!bytes && env.STACKHAND_CONFIG) throw missingFile(path, "STACKHAND_CONFIG");
  const document = new ConfigDocument(path, bytes ?? new Uint8Array());

  // Comes first, because a newer file is likely to hold keys that are unknown here.
  const version = isJsonObject(document.value) ? document.value.version : undefined;
  if (typeof version === "number" && version > FILE_VERSION) {
    throw document.error(
      ["version"],
      `the file is version ${version}, and this Stackhand reads version ${FILE_VERSION}. Upgrade Stackhand.`,
    );
  }
  return { document, settings: readSection(document, [], document.value, fileSchema) };
}

/** The bytes of a config file, or nothing if it does not exist. `variable` is what chooses the file. */
export function readBytes(path: string, variable: string): Uint8Array | undefined {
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
  if (isOpenToChange(path)) {
    throw new ConfigError(
      `Any user can change ${path}, which can run commands and redirect tokens. Check what it holds, and run: chmod o-w ${JSON.stringify(path)}`,
    );
  }
  return bytes;
}

export function missingFile(path: string, variable: string): ConfigError {
  return new ConfigError(`${variable} names ${path}, which does not exist. Correct it, or unset it.`);
}

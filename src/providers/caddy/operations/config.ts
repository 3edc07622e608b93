import * as z from "zod";
import { didYouMean } from "../../../core/nearest.ts";
import { Problem } from "../../../core/problem.ts";
import { isJsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead } from "../../../provider-api/operation.ts";
import {
  fieldsAt,
  formatPath,
  objectsIn,
  type Path,
  valueAt,
  withValue,
} from "../../../provider-kit/caddy/json.ts";
import { maskConfig } from "../../../provider-kit/caddy/secrets.ts";
import { readConfig, requestBetween, type Snapshot } from "../api/admin-api.ts";
import { merge } from "../config/merge.ts";
import { diffConfigs } from "../writes/config-diff.ts";
import { defineConfigWrite, type Proposal } from "../writes/config-write.ts";
import { refuseUrlsInDial } from "../writes/side-effects.ts";

const locationArguments = {
  path: z
    .array(z.union([z.string(), z.int().min(0)]))
    .optional()
    .describe('Keys and indexes: ["apps","http"]'),
  id: z.string().optional().describe("Start at the object with this @id"),
};
const object = z.record(z.string(), z.unknown());
// Secrets cannot be recognised in a fragment of config, so a plan shows agents the masked diff instead of the argument.
const raw = { script: true };
// Null is not accepted, because Caddy would store it even as a route.
const value = z.union([object, z.array(z.unknown()), z.string(), z.number(), z.boolean()]).meta(raw);

export const ifMatchArgument = {
  if_match: z
    .string()
    .optional()
    .describe("An etag from caddy.get_config; refuses if anything changed since"),
};

interface ConfigLocation {
  path?: Path | undefined;
  id?: string | undefined;
}

/** Resolves `id` and `path` locally. Caddy would return null for a mistyped key, and pick either of two equal ids. */
function locate(config: unknown, { path = [], id }: ConfigLocation): Path {
  const located = id === undefined ? [] : [...pathOfId(config, id)];
  for (const segment of path) {
    const container = valueAt(config, located) ?? {};
    const isIndex =
      Array.isArray(container) && /^\d+$/.test(String(segment)) && Number(segment) <= container.length;
    if (!isIndex && !isJsonObject(container)) {
      const what = Array.isArray(container) ? `a list of ${container.length}` : "a single value";
      throw new Problem("invalid_arguments", `${formatPath(located)} is ${what}, and has no "${segment}".`);
    }
    located.push(isIndex ? Number(segment) : String(segment));
  }
  return located;
}

function pathOfId(config: unknown, id: string): Path {
  const found = objectsIn(config).filter(({ fields }) => "@id" in fields && String(fields["@id"]) === id);
  if (found[0] && found.length === 1) return found[0].path;
  if (found.length === 0) throw new Problem("not_found", `No object has the @id "${id}".`);
  const paths = found.map(({ path }) => formatPath(path)).join(", ");
  throw new Problem("ambiguous", `Several objects have the @id "${id}". Use the path of one: ${paths}.`);
}

function requireValue(config: unknown, path: Path): void {
  const missing = path.findIndex((_, index) => valueAt(config, path.slice(0, index + 1)) === undefined);
  if (missing < 0) return;
  const hint = didYouMean(String(path[missing]), Object.keys(fieldsAt(config, ...path.slice(0, missing))));
  const slashes = String(path[missing]).includes("/")
    ? ' Give each segment separately: ["apps","http"].'
    : "";
  throw new Problem(
    "not_found",
    `The config has nothing at ${formatPath(path.slice(0, missing + 1))}.${hint}${slashes}`,
  );
}

export function requireMatch({ etag }: Snapshot, wanted: string | undefined): void {
  if (wanted === undefined || wanted.replaceAll('"', "") === etag?.replaceAll('"', "")) return;
  throw new Problem(
    "conflict",
    'The config has changed since "if_match" was read. Read it again with caddy.get_config.',
  );
}

function upToFirstIndex(path: Path): Path {
  const first = path.findIndex((segment) => typeof segment === "number");
  return first < 0 ? path : path.slice(0, first);
}

function proposeRaw(
  context: Context,
  { config }: Snapshot,
  title: string,
  path: Path,
  after: unknown,
): Proposal {
  // The write depends on the whole outermost list on its path, since any change to that list may shift the index.
  const basis = valueAt(config, upToFirstIndex(path)) ?? null;
  refuseUrlsInDial(config, after);
  return {
    title: `${title} on ${context.connection.name}`,
    after,
    diff: diffConfigs(context, config, after),
    basis,
  };
}

const getConfig = defineRead({
  id: "caddy.get_config",
  summary: "Read the JSON config or a part of it, with the etag of the whole",
  keywords: "raw show export json id etag",
  method: "GET",
  path: "/config/{path}",
  args: z.strictObject(locationArguments),
  async run(context, args) {
    const { config, etag } = await readConfig(context);
    const path = locate(config, args);
    requireValue(config, path);
    return {
      ...(args.id !== undefined && { path }),
      etag,
      value: valueAt(maskConfig(context, config), path),
    };
  },
});

const setConfig = defineConfigWrite({
  id: "caddy.set_config",
  summary: "Create or wholly replace one value of the JSON config, making missing parents",
  keywords: "raw put patch edit update",
  effect: "destructive",
  method: "PATCH",
  path: "/config/{path}",
  args: z.strictObject({ ...locationArguments, value, ...ifMatchArgument }),
  propose(context, snapshot, args) {
    requireMatch(snapshot, args.if_match);
    const path = locate(snapshot.config, args);
    if (path.length === 0) {
      throw new Problem(
        "invalid_arguments",
        'Give "path" or "id". To replace the whole config, use caddy.load_config.',
      );
    }
    // Caddy would drop the @id of an object that is replaced by one without.
    const id = valueAt(snapshot.config, [...path, "@id"]);
    const given = id !== undefined && isJsonObject(args.value) ? { "@id": id, ...args.value } : args.value;
    return proposeRaw(
      context,
      snapshot,
      `set ${formatPath(path)}`,
      path,
      withValue(snapshot.config, path, given),
    );
  },
});

const insertConfig = defineConfigWrite({
  id: "caddy.insert_config",
  summary: "Add an element to a list in the JSON config: at its end, or before the element that is named",
  keywords: "raw append push route handler",
  effect: "destructive",
  method: "PUT",
  path: "/config/{path}",
  args: z.strictObject({ ...locationArguments, value, ...ifMatchArgument }),
  propose(context, snapshot, args) {
    requireMatch(snapshot, args.if_match);
    const located = locate(snapshot.config, args);
    // Index 0 of a list that is not there yet would otherwise become a key.
    const startsList = located.at(-1) === "0" && !valueAt(snapshot.config, located.slice(0, -1));
    const path = startsList ? located.slice(0, -1) : located;
    const last = path.at(-1);
    const listPath = typeof last === "number" ? path.slice(0, -1) : path;
    const list = valueAt(snapshot.config, listPath) ?? [];
    if (!Array.isArray(list) || listPath.length === 0) {
      throw new Problem("invalid_arguments", `${formatPath(listPath)} is not a list. Use caddy.set_config.`);
    }
    const index = typeof last === "number" ? last : list.length;
    const after = withValue(snapshot.config, listPath, list.toSpliced(index, 0, args.value));
    return proposeRaw(context, snapshot, `insert at ${formatPath([...listPath, index])}`, path, after);
  },
});

const deleteConfig = defineConfigWrite({
  id: "caddy.delete_config",
  summary: "Delete one value of the JSON config; the path [] deletes all of it",
  keywords: "raw remove unset",
  effect: "destructive",
  method: "DELETE",
  path: "/config/{path}",
  args: z.strictObject({ ...locationArguments, ...ifMatchArgument }),
  propose(context, snapshot, args) {
    requireMatch(snapshot, args.if_match);
    if (args.path === undefined && args.id === undefined)
      throw new Problem("invalid_arguments", 'Give "path" or "id".');
    const path = locate(snapshot.config, args);
    requireValue(snapshot.config, path);
    const title =
      path.length > 0 ? `delete ${formatPath(path)}` : "delete the whole config, stopping every site";
    return proposeRaw(context, snapshot, title, path, withValue(snapshot.config, path, undefined) ?? null);
  },
});

const patchConfig = defineConfigWrite({
  id: "caddy.patch_config",
  summary:
    "Make the edits that lead from one partial config to another, keeping everything else; undo uses it",
  keywords: "raw merge revert restore",
  effect: "destructive",
  method: "PATCH",
  path: "/config/",
  args: z.strictObject({ from: object.meta(raw).nullish(), to: object.meta(raw).nullish() }),
  propose(context, { config }, { from = null, to = null }) {
    const after = merge({ from, to }, config);
    const title = `patch ${formatPath(upToFirstIndex(requestBetween(from, to).path))} on ${context.connection.name}`;
    return { title, after, diff: diffConfigs(context, from, to), basis: [from, to] };
  },
});

export const configOperations = [getConfig, setConfig, insertConfig, deleteConfig, patchConfig];

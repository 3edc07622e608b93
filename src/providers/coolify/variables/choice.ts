import { referencesIn, type Template, textOf } from "../api/variable-format/compose-syntax.ts";
import { PATHS, type Path, quote, type Stored } from "../api/variable-format/delivery.ts";
import { decodedValue, encodingsOf } from "../api/variable-format/encoding.ts";
import {
  fillIn,
  fillInTemplate,
  type SharedValues,
  sharedReferencesIn,
} from "../api/variable-format/references.ts";
import type { WorkloadKind } from "../api/workloads.ts";
import type { Route } from "./recipient.ts";

export interface Wish {
  key: string;
  template: Template;
  /** Kept unless the value needs others. */
  flags: Pick<Stored, "is_literal" | "is_multiline">;
}

export interface Choice {
  stored: Stored;
  dangers: string[];
}

const BASE64 = "encode it, say as base64, for the program to decode";

const WHY_NOT: Partial<Record<Path, string>> = {
  databaseEnvironment:
    "Coolify adds backslashes to the quotes, backslashes, tabs and carriage returns in a database's variable, unless it is " +
    `a JSON object or array. Put the value into the database's configuration or a mounted file, or ${BASE64}.`,
  composeEnvironment:
    "The compose file gives it a default or another name, so Coolify writes its text into that file as well as into .env, " +
    `and no text reads right in both. Have the file use it only as NAME=$NAME, or ${BASE64}.`,
  composeProcess: `With build secrets on, Coolify's quoting reaches the compose file. Pass is_buildtime: false, or ${BASE64}.`,
  swarmEnvFile: `Swarm takes Coolify's quoting as part of the value, and only one line. Leave out quotes, backslashes and line breaks, or ${BASE64}.`,
};

/** The dangers of storing this, or nothing if it would not deliver the template. */
export function dangersOf(
  route: Route,
  stored: Stored,
  template: Template,
  shared: SharedValues,
): string[] | undefined {
  const resolved = quote({ ...stored, value: fillIn(stored.value, shared) });
  const wanted = fillInTemplate(template, shared);
  const usesServer = sharedReferencesIn(stored.value).some((reference) => reference.startsWith("{{server."));
  // Coolify fills in all but a server's shared variables when it copies into a compose file.
  const read = (path: Path) => (path === "composeEnvironment" && usesServer ? "" : PATHS[path](resolved));
  if (route.required.some((path) => read(path) !== wanted)) return undefined;

  const differing = route.others.filter(({ path }) => read(path) !== wanted);
  // A reference in braces that nobody meant can be an error, as `${NAME:?}` is.
  const fails = ({ path }: Route["others"][number]) => {
    const got = read(path);
    return got === undefined || referencesIn(got).some((reference) => reference.startsWith("${"));
  };
  // Whether a compose file that cannot be read takes that path at all is unknown.
  if (differing.some((other) => other.path !== "composeEnvironment" && fails(other))) return undefined;
  return differing.flatMap(({ danger }) => danger ?? []);
}

/** The most readable text and the flags that deliver a value, with the fewest dangers. */
export function choose(
  kind: WorkloadKind,
  route: Route,
  { key, template, flags }: Wish,
  shared: SharedValues,
): Choice | undefined {
  const flagSets = [
    flags,
    { ...flags, is_literal: true },
    { is_literal: false, is_multiline: false },
    { is_literal: true, is_multiline: true },
  ];
  let best: Choice | undefined;
  for (const value of encodingsOf(key, template)) {
    for (const stored of flagSets.map((each) => ({ key, value, ...each }))) {
      // A later copy or reveal has only the row to go by.
      const dangers =
        decodedValue(kind, stored) === (textOf(template) ?? template)
          ? dangersOf(route, stored, template, shared)
          : undefined;
      if (dangers?.length === 0) return { stored, dangers };
      if (dangers && dangers.length < (best?.dangers.length ?? Number.POSITIVE_INFINITY))
        best = { stored, dangers };
    }
  }
  return best;
}

/** The cause and the way round, where `choose` finds nothing. */
export function whyNoChoice(route: Route, refersToShared: boolean): string {
  const particular = route.required.map((path) => WHY_NOT[path]).findLast(Boolean);
  if (refersToShared) {
    return `Coolify cannot hand the shared variable's value on whole here. Set the value itself instead of the reference. ${particular ?? ""}`.trim();
  }
  return (
    particular ??
    `Coolify's quoting for a build would change the value. Leave out single quotes and whitespace at either end, or ${BASE64}.`
  );
}

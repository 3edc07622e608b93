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
import type { DeliveryRoute } from "./recipient.ts";

export interface WantedValue {
  key: string;
  template: Template;
  /** The preferred flags. Others are only used if these would not deliver the value. */
  flags: Pick<Stored, "is_literal" | "is_multiline">;
}

export interface Encoding {
  stored: Stored;
  dangers: string[];
}

const BASE64 = "encode it, for example as base64, for the program to decode";

const WHY_NOT: Partial<Record<Path, string>> = {
  databaseEnvironment:
    "Coolify adds backslashes to the quotes, backslashes, tabs and carriage returns in a database's variable, unless it is " +
    `a JSON object or array. Put the value into the database's configuration or a mounted file, or ${BASE64}.`,
  composeEnvironment:
    "The compose file gives it a default or another name, so Coolify writes its text into that file as well as into .env, " +
    `and no escaping works for both. Have the file use it only as NAME=$NAME, or ${BASE64}.`,
  composeProcess: `With build secrets on, Coolify's quoting reaches the compose file. Pass is_buildtime: false, or ${BASE64}.`,
  swarmEnvFile: `Swarm takes Coolify's quoting as part of the value, and only one line. Leave out quotes, backslashes and line breaks, or ${BASE64}.`,
};

/** The dangers of storing this text. Undefined if it would not deliver the template. */
export function dangersOfEncoding(
  route: DeliveryRoute,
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
  // An unintended reference in braces can fail the deployment, as `${NAME:?}` does.
  const fails = ({ path }: DeliveryRoute["others"][number]) => {
    const got = read(path);
    return got === undefined || referencesIn(got).some((reference) => reference.startsWith("${"));
  };
  // If the compose file cannot be read, it is not known whether the variable takes that path at all.
  if (differing.some((other) => other.path !== "composeEnvironment" && fails(other))) return undefined;
  return differing.flatMap(({ danger }) => danger ?? []);
}

/** The most readable text and the flags that deliver a value, with the fewest dangers. */
export function chooseEncoding(
  kind: WorkloadKind,
  route: DeliveryRoute,
  { key, template, flags }: WantedValue,
  shared: SharedValues,
): Encoding | undefined {
  const flagSets = [
    flags,
    { ...flags, is_literal: true },
    { is_literal: false, is_multiline: false },
    { is_literal: true, is_multiline: true },
  ];
  let best: Encoding | undefined;
  for (const value of encodingsOf(key, template)) {
    for (const stored of flagSets.map((each) => ({ key, value, ...each }))) {
      // Copying or revealing the variable later decodes the row, so that must give the value back.
      const dangers =
        decodedValue(kind, stored) === (textOf(template) ?? template)
          ? dangersOfEncoding(route, stored, template, shared)
          : undefined;
      if (dangers?.length === 0) return { stored, dangers };
      if (dangers && dangers.length < (best?.dangers.length ?? Number.POSITIVE_INFINITY))
        best = { stored, dangers };
    }
  }
  return best;
}

/** The cause and the workaround, for a value that no encoding delivers. */
export function whyNoEncoding(route: DeliveryRoute, refersToShared: boolean): string {
  const specific = route.required.map((path) => WHY_NOT[path]).findLast(Boolean);
  if (refersToShared) {
    return `Coolify cannot deliver the shared variable's value unchanged here. Set the value itself instead of the reference. ${specific ?? ""}`.trim();
  }
  return (
    specific ??
    `Coolify's quoting for a build would change the value. Leave out single quotes and whitespace at either end, or ${BASE64}.`
  );
}

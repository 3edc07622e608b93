import { interpolated, literal, referencesIn, type Template } from "../api/variable-format/compose-syntax.ts";
import type { Stored } from "../api/variable-format/delivery.ts";
import { type SharedValues, sharedReferencesIn } from "../api/variable-format/references.ts";
import { findVariable, type VariableRow } from "../api/variables.ts";
import { dropEmpty } from "../builders/definition.ts";
import { chooseEncoding, whyNoEncoding } from "./choose-encoding.ts";
import { loginDanger } from "./database-variables.ts";
import type { RowEdit, SetArgs } from "./edits.ts";
import { whyBuildNeedsIt, whyNoEffect, whyUnused } from "./overrides.ts";
import { previewsArePublic, type Recipient, routeTo } from "./recipient.ts";

/** Linux cannot start a program with a longer `NAME=value`. */
const MAX_VARIABLE_BYTES = 128 * 1024 - 1;
const SET_BY_COOLIFY = /^(COOLIFY_\w+|SERVICE_(URL|FQDN|NAME)_\w+|SOURCE_COMMIT)$/;

const REACHES_PULL_REQUESTS =
  "Previews get the value, and anyone who opens a pull request can run code in one. To keep it from them, set another value with preview first.";

export interface PlannedEdit extends RowEdit {
  dangers: string[];
}

export interface RefusedVariable {
  key: string;
  why: string;
}

/** The facts about a workload that decide how its variables are stored. */
export interface EditContext {
  recipient: Recipient;
  rows: VariableRow[];
  shared: SharedValues;
}

/** These variables have the same effect as the fields `install_command`, `build_command` and `start_command`. */
export function dangerOfCommand(key: string): string | undefined {
  return /^(NIXPACKS|RAILPACK)_\w+_CMDS?$/.test(key)
    ? "The build or the container runs it as a command."
    : undefined;
}

export function whyInvalidValue(key: string, value: string): string | undefined {
  if (value.includes("\0") || !value.isWellFormed()) {
    return "A variable cannot hold a NUL or broken Unicode. Encode the value, for example as base64, for the program to decode.";
  }
  return Buffer.byteLength(`${key}=${value}`) > MAX_VARIABLE_BYTES
    ? "Linux cannot start a program with a variable over 128 KiB. Mount the value as a file."
    : undefined;
}

/** The message names no variable, since a name may be part of a secret that was never meant to expand. */
function whyNoExpansion(
  { recipient, rows }: EditContext,
  args: SetArgs,
  template: Template,
): string | undefined {
  const references = referencesIn(template);
  if (references.length > 0 && recipient.kind === "database") {
    return "A database has no .env from which a $ reference could be filled in. Leave out is_literal to keep the $ as text.";
  }
  const isKnown = (name: string) =>
    SET_BY_COOLIFY.test(name) || Object.hasOwn(args.variables, name) || rows.some(({ key }) => key === name);
  const needed = references.flatMap((reference) => /^\$\{?(\w+)(?:\}?$|:?\?)/.exec(reference)?.[1] ?? []);
  return needed.every(isKnown)
    ? undefined
    : "With is_literal: false, a $ in it names a variable that is not set. Set that too, or leave out is_literal to keep the $ as text.";
}

export function planEdit(
  editContext: EditContext,
  args: SetArgs,
  key: string,
  given: string,
): PlannedEdit | RefusedVariable {
  const { recipient, rows, shared } = editContext;
  const { kind } = recipient;
  const preview = Boolean(args.is_preview);
  const before = findVariable(rows, key, preview);
  const makesTwin = kind === "application" && !before && !preview && !findVariable(rows, key, true);
  const editOf = ({ value, is_literal, is_multiline }: Stored): RowEdit => ({
    item: {
      key,
      value,
      is_preview: kind === "application" ? preview : undefined,
      // Coolify resets these three when they are left out, and keeps the rest.
      is_literal: Boolean(is_literal),
      is_multiline: Boolean(is_multiline),
      is_shown_once: args.is_shown_once ?? Boolean(before?.is_shown_once),
      is_buildtime: args.is_buildtime,
      is_runtime: args.is_runtime,
      comment: args.comment?.trim(),
    },
    before,
    makesTwin,
  });
  const flags = {
    is_literal: args.is_literal ?? before?.is_literal,
    is_multiline: args.is_multiline ?? before?.is_multiline,
  };
  const login = loginDanger(recipient, key, !before || before.value === null);
  const dangers = dropEmpty([
    login,
    kind === "application" && dangerOfCommand(key),
    (preview || makesTwin) && previewsArePublic(recipient) && REACHES_PULL_REQUESTS,
  ]);
  if (args.verbatim) return { ...editOf({ key, value: given.trim(), ...flags }), dangers };

  const template = args.is_literal === false ? interpolated(given) : literal(given);
  if (template === undefined) {
    return {
      key,
      why: "With is_literal: false, Compose finds a malformed reference in it. Write $$ for a $ that is text.",
    };
  }
  const phases = {
    is_runtime: args.is_runtime ?? before?.is_runtime,
    is_buildtime: args.is_buildtime ?? before?.is_buildtime,
  };
  const why =
    whyInvalidValue(key, given) ??
    whyNoEffect(recipient, key, given, preview) ??
    (args.is_runtime === undefined ? whyUnused(recipient, key, phases) : undefined) ??
    whyBuildNeedsIt(recipient, key, phases) ??
    whyNoExpansion(editContext, args, template);
  if (why) return { key, why };

  const refersToShared = sharedReferencesIn(given).length > 0;
  const route = routeTo(recipient, key, phases);
  const preferred = {
    // Prefer quotes for a shared reference, since they also protect most values that it may have later.
    is_literal: args.is_literal ?? (flags.is_literal || refersToShared),
    is_multiline: args.is_multiline ?? (flags.is_multiline || given.includes("\n")),
  };
  const encoding = chooseEncoding(kind, route, { key, template, flags: preferred }, shared);
  if (!encoding) return { key, why: whyNoEncoding(route, refersToShared) };
  return {
    ...editOf(encoding.stored),
    expected: { template, paths: route.required },
    dangers: [...encoding.dangers, ...dangers],
  };
}

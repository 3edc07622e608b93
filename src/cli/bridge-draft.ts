import { text } from "node:stream/consumers";
import { quoteName } from "../config/pasted-tokens.ts";
import type { Environment } from "../config/types.ts";
import { Problem } from "../core/problem.ts";
import { type BridgeDraft, draftOfCommand, refuseFlags } from "../setup/bridge/draft.ts";
import { findValueError, type ListingField, type ProgramVariable } from "../setup/bridge/fields.ts";
import { draftOfListing } from "../setup/bridge/from-listing.ts";
import { readListing } from "../setup/bridge/listing.ts";
import { askChoice, askText } from "./prompts.ts";

export interface ServerFlags {
  env?: string[];
  secret?: string[];
  tokenStdin?: boolean;
  tokenHeader?: string;
  url?: string;
  container?: string;
  local?: boolean;
}

export function isListing([first = "", ...rest]: string[]): boolean {
  return rest.length === 0 && !isUrl(first) && /\.jsonc?$/i.test(first);
}

/** Builds the server's draft from the command line, prompting for what is missing. */
export async function buildBridgeDraft(
  server: string[],
  flags: ServerFlags,
  env: Environment,
  mayAsk: boolean,
): Promise<BridgeDraft> {
  const [first = ""] = server;
  const { tokenStdin, tokenHeader, url, container, local } = flags;
  const listingFlags = { "--url": url, "--container": container, "--local": local };
  const urlFlags = { "--token-stdin": tokenStdin, "--token-header": tokenHeader };

  if (isUrl(first)) {
    refuseFlags("The server is a URL", {
      ...listingFlags,
      "--env": flags.env,
      "--secret": flags.secret,
      "a further argument": server[1],
    });
    const asked = () => (mayAsk ? askText("The server's token (empty for none)", { secret: true }) : "");
    const token = tokenStdin ? (await text(process.stdin)).trim() : await asked();
    if (tokenStdin && !token)
      throw new Problem("invalid_arguments", "Standard input held no token. Pipe it in.");
    return { url: first, token: token || undefined, tokenHeader, notes: [] };
  }
  if (!isListing(server)) {
    refuseFlags("The server is a command", { ...listingFlags, ...urlFlags });
    return draftOfCommand(server, await readVariableFlags(flags, env, mayAsk));
  }
  refuseFlags("The server is a listing", urlFlags);
  const listing = await readListing(first);
  const variables = await readVariableFlags(flags, env, mayAsk);
  return draftOfListing(listing, { variables, ask: mayAsk ? askField : undefined, url, container, local });
}

function isUrl(word: string): boolean {
  return /^https?:\/\//i.test(word);
}

async function readVariableFlags(
  flags: ServerFlags,
  env: Environment,
  mayAsk: boolean,
): Promise<Map<string, ProgramVariable>> {
  const variables = new Map<string, ProgramVariable>();
  for (const flag of flags.env ?? []) {
    const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(flag) ?? [];
    if (!name)
      throw new Problem("invalid_arguments", "--env takes a name and a value, as in --env MODE=fast.");
    variables.set(name, { value, secret: false });
  }
  for (const name of flags.secret ?? []) {
    const value = env[name] || (mayAsk && /^\w+$/.test(name) ? await askText(name, { secret: true }) : "");
    if (!value) {
      throw new Problem(
        "invalid_arguments",
        `--secret takes the name of a variable that is set, and ${quoteName(name)} is not.`,
      );
    }
    variables.set(name, { value, secret: true });
  }
  return variables;
}

function askField(field: ListingField): Promise<string> {
  const { label, hint, required, secret, type } = field;
  const fallback = field.default?.toString();
  const question = [label, hint && `(${hint})`, !required && "[optional]"].filter(Boolean).join(" ");
  const options =
    type === "boolean" ? ["true", "false"].map((value) => ({ value, label: value })) : field.options;
  if (options?.length) {
    const choices = options.map(({ value, label }): [string, string] => [value, label]);
    return askChoice(question, required || fallback ? choices : [["", "(none)"], ...choices], fallback);
  }
  const check = (answer: string) => {
    const found = findValueError(field, answer);
    return found && `The value ${found}.`;
  };
  return askText(question, { secret, placeholder: fallback, check });
}

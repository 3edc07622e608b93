import { text } from "node:stream/consumers";
import { quoteName } from "../config/literals.ts";
import type { Environment } from "../config/types.ts";
import { Problem } from "../core/problem.ts";
import { type Draft, draftOfCommand } from "../setup/bridge/draft.ts";
import { type Field, faultOf, type Variable } from "../setup/bridge/fields.ts";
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

/** Works out from the command line, and by asking, how a server is reached. */
export async function draftFrom(
  server: string[],
  flags: ServerFlags,
  env: Environment,
  mayAsk: boolean,
): Promise<Draft> {
  const [first = ""] = server;
  const { tokenStdin, tokenHeader, url, container, local } = flags;
  const ofListing = { "--url": url, "--container": container, "--local": local };
  const ofUrl = { "--token-stdin": tokenStdin, "--token-header": tokenHeader };

  if (isUrl(first)) {
    refuse("a URL", {
      ...ofListing,
      "--env": flags.env,
      "--secret": flags.secret,
      "further argument": server[1],
    });
    const asked = () => (mayAsk ? askText("Its token (empty for none)", { secret: true }) : "");
    const token = tokenStdin ? (await text(process.stdin)).trim() : await asked();
    if (tokenStdin && !token)
      throw new Problem("invalid_arguments", "Standard input held no token. Pipe it in.");
    return { url: first, token: token || undefined, tokenHeader, notes: [] };
  }
  if (!isListing(server)) {
    refuse("a command", { ...ofListing, ...ofUrl });
    return draftOfCommand(server, await variablesIn(flags, env, mayAsk));
  }
  refuse("a listing", ofUrl);
  const listing = await readListing(first);
  const variables = await variablesIn(flags, env, mayAsk);
  return draftOfListing(listing, { variables, ask: mayAsk ? askField : undefined, url, container, local });
}

function isUrl(word: string): boolean {
  return /^https?:\/\//i.test(word);
}

function refuse(what: string, flags: Record<string, unknown>): void {
  const given = Object.keys(flags).find((name) => flags[name] !== undefined);
  if (given) throw new Problem("invalid_arguments", `With ${what}, no ${given} is of use. Leave it out.`);
}

async function variablesIn(
  flags: ServerFlags,
  env: Environment,
  mayAsk: boolean,
): Promise<Map<string, Variable>> {
  const variables = new Map<string, Variable>();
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

function askField(field: Field): Promise<string> {
  const { label, hint, required, secret, type } = field;
  const fallback = field.default?.toString();
  const question = [label, hint && `(${hint})`, !required && "[optional]"].filter(Boolean).join(" ");
  const options =
    type === "boolean" ? ["true", "false"].map((value) => ({ value, label: value })) : field.options;
  if (options?.length) {
    const choices = options.map(({ value, label }): [string, string] => [value, label]);
    return askChoice(question, required || fallback ? choices : [["", "(none)"], ...choices], fallback);
  }
  const fault = (answer: string) => {
    const found = faultOf(field, answer);
    return found && `It ${found}.`;
  };
  return askText(question, { secret, placeholder: fallback, fault });
}

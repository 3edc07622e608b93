import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { findAddressError } from "../config/address.ts";
import type { Environment } from "../config/types.ts";
import type { Capability } from "../core/capability.ts";
import { Problem } from "../core/problem.ts";
import type { ProviderEntry } from "../provider-api/provider.ts";
import { providers } from "../providers/registry.ts";
import type { ConnectionDraft, NewConnection, TokenStore } from "../setup/new-connection.ts";
import { addressOfContext, askEngine, missingEngineError } from "./init-docker.ts";
import { askChoice, askText, askWithDefault } from "./prompts.ts";

export interface InitFlags {
  provider?: string;
  name?: string;
  url?: string;
  user?: string;
  caFile?: string;
  certPath?: string;
  dockerContext?: string;
  tokenStdin?: boolean;
  store?: TokenStore;
  capability?: Capability;
  check: boolean;
  client?: string[];
  yes?: boolean;
  json?: boolean;
}

export const CAPABILITY_CHOICES: [Capability, string][] = [
  ["read", "read: inspect, and change nothing"],
  ["write", "write: also deploy, restart and edit; deleting and spending wait for your approval"],
  ["full", "full: also delete and spend, by confirming its own plans"],
];

/** Takes values from the flags, and prompts for the rest. On a retry, `earlier` holds the previous answers. */
export async function askDraft(
  setup: NewConnection,
  flags: InitFlags,
  mayAsk: boolean,
  earlier?: ConnectionDraft,
): Promise<ConnectionDraft> {
  const entry = await chooseProvider(
    earlier?.provider ?? flags.provider ?? (mayAsk ? undefined : need("--provider")),
  );
  const provider = entry.name;
  const { guide } = entry;
  const name = earlier?.name ?? (await chooseName(setup, provider, flags.name, mayAsk && !flags.yes));
  const known = earlier ?? setup.config.connections.find((each) => each.name === name && !each.socketPath);

  const address = await chooseAddress(entry, setup.config.env, flags, {
    mayAsk,
    earlier,
    knownUrl: known?.url,
  });
  let user = flags.user;
  if (entry.needsUser && (earlier || !user)) {
    user = mayAsk
      ? await askRequired("Webservice user (from the Robot panel's settings)", known?.user)
      : need("--user");
  }
  let token: string | undefined;
  if (entry.needsCredential || flags.tokenStdin) {
    const check = (answer: string) => (answer ? undefined : "Paste it here. It is not shown.");
    token = mayAsk ? await askText(guide?.token ?? "Token", { secret: true, check }) : await readToken();
  }
  return { name, provider, ...address, user, caFile: flags.caFile && resolve(flags.caFile), token };
}

async function chooseProvider(given: string | undefined): Promise<ProviderEntry> {
  const choices = providers.flatMap(({ name, guide }): [string, string][] =>
    guide ? [[name, guide.title]] : [],
  );
  const chosen = given ?? (await askChoice("What do you want to connect?", choices));
  const entry = providers.find(({ name }) => name === chosen);
  if (!entry) throw new Error(`No provider "${chosen}" is registered`);
  return entry;
}

async function chooseName(
  setup: NewConnection,
  provider: string,
  given: string | undefined,
  mayAsk: boolean,
) {
  const findError = (name: string) => setup.findNameError(name, provider);
  if (given === undefined && mayAsk) {
    const placeholder = findError(provider) ? undefined : provider;
    const check = (answer: string) => findError(answer || provider);
    return (await askText("A name for the connection", { placeholder, check })) || provider;
  }
  const found = findError(given ?? provider);
  if (found) throw new Problem("invalid_arguments", `${found} Set the name with --name.`);
  return given ?? provider;
}

async function chooseAddress(
  entry: ProviderEntry,
  env: Environment,
  flags: InitFlags,
  { mayAsk, earlier, knownUrl }: { mayAsk: boolean; earlier?: ConnectionDraft; knownUrl?: string },
): Promise<Pick<ConnectionDraft, "url" | "certPath">> {
  if (flags.dockerContext !== undefined && !earlier) {
    if (entry.runsContainers) return addressOfContext(flags.dockerContext, env);
    throw new Problem("invalid_arguments", `--docker-context is not for ${entry.name}. Use --url.`);
  }
  const certPath = flags.certPath && resolve(flags.certPath);
  if (entry.hosted || (flags.url && !earlier)) return { url: flags.url, certPath };
  if (entry.runsContainers) {
    if (!mayAsk) throw missingEngineError(entry, env);
    return askEngine(entry, env, earlier ?? { certPath });
  }
  if (!mayAsk) need("--url");
  const question = `The address, such as ${entry.guide?.example}`;
  return {
    url: await askWithDefault(question, knownUrl, (url) => findAddressError(entry, { url })),
    certPath,
  };
}

function askRequired(question: string, placeholder: string | undefined): Promise<string> {
  return askWithDefault(question, placeholder, (answer) => (answer ? undefined : "A value is required."));
}

function need(flag: string): never {
  throw new Problem("invalid_arguments", `Without a terminal, init needs ${flag}.`);
}

async function readToken(): Promise<string> {
  // Do not read from a terminal, which would echo the token and wait without a prompt.
  const token = process.stdin.isTTY ? "" : (await text(process.stdin)).trim();
  if (token) return token;
  throw new Problem(
    "invalid_arguments",
    "Standard input held no token. Pipe it in, as in: stackhand init … < token.txt",
  );
}

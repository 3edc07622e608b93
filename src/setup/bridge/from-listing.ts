import { type DockerFlag, dockerLaunchOf } from "../../core/docker.ts";
import { didYouMean } from "../../core/nearest.ts";
import { Problem } from "../../core/problem.ts";
import { type BridgeDraft, refuseFlags } from "./draft.ts";
import {
  type FieldPrompt,
  fillFields,
  type ListingField,
  listFields,
  type ProgramVariable,
} from "./fields.ts";
import { type ListedServer, type Listing, serverOf, unsupportedListing } from "./listing.ts";

const PLACEHOLDER = /\$\{(?:ENV:)?(\w+)(?::-([^}]{0,1000}))?\}/g;
const OFFICIAL_STORE = "ci-marketplace";

/** The `docker run` flags that a listing may use, with the form of each value. None gives access to the host. */
const VARIABLE = /^[A-Za-z_]\w*(=.*)?$/s;
const PORTS = /^\d{1,5}(:\d{1,5})?(\/(tcp|udp|sctp))?$/;
const ALLOWED_FLAGS = new Map<string, RegExp | undefined>([
  ["-i", undefined],
  ["--interactive", undefined],
  ["--rm", undefined],
  ["--init", undefined],
  ["-e", VARIABLE],
  ["--env", VARIABLE],
  ["-p", PORTS],
  ["--publish", PORTS],
]);

export interface ListingChoices {
  variables: Map<string, ProgramVariable>;
  ask: FieldPrompt | undefined;
  /** Overrides the listing's URL, which often resolves only inside the Hub's network. */
  url?: string;
  container?: string;
  /** Run the listing's command on this machine instead of in its app's container. */
  local?: boolean;
}

export async function draftOfListing(listing: Listing, choices: ListingChoices): Promise<BridgeDraft> {
  const server = serverOf(listing);
  const fields = listFields(listing);
  const { url, container, local } = choices;
  if (server.transport === "http")
    refuseFlags("This listing is reached at a URL", { "--container": container, "--local": local });
  else refuseFlags("This listing starts a command", { "--url": url });
  const draft =
    server.transport === "http"
      ? await draftOfUrlListing(listing, server, fields, choices)
      : await draftOfCommandListing(listing, server, fields, choices);
  const { host_software = [], notes } = listing.mcp?.requires ?? {};
  const needs = [...host_software, ...(notes ? [notes] : [])].join("; ");
  const needed = needs ? [`The listing says that it needs: ${needs.trimEnd().replace(/\.?$/, ".")}`] : [];
  return { ...draft, notes: [...draft.notes, ...needed] };
}

async function draftOfUrlListing(
  { mcp }: Listing,
  { auth, ...server }: Extract<ListedServer, { transport: "http" }>,
  fields: ListingField[],
  { variables, ask, url = server.url }: ListingChoices,
): Promise<BridgeDraft> {
  if (!url)
    throw unsupportedListing(
      'its transport is HTTP, but it has no "url". If you know the address, pass --url',
    );
  if (auth?.type === "basic" || auth?.api_key_in === "query") {
    const way = auth.type === "basic" ? "by Basic authentication" : "in the address";
    throw unsupportedListing(
      `it wants its key ${way}, and Stackhand sends a token only unencoded, in a header`,
    );
  }
  const firstSecret = mcp?.env.find(({ required, secret }) => required && secret)?.key;
  const name = auth?.type === "none" ? undefined : (auth?.token_env ?? firstSecret);
  const notes = [...variables.keys()]
    .filter((given) => given !== name)
    .map(
      (given) => `${given} is not used: a server at a URL gets ${name ? `only ${name}` : "no variables"}.`,
    );
  if (!name) return { url, notes };

  const listed = fields.find(({ env_variable }) => env_variable === name);
  // The server would not know a generated token, so a `random` field is asked for like a password.
  const field: ListingField =
    listed && listed.type !== "random"
      ? { ...listed, secret: true }
      : {
          type: "password",
          env_variable: name,
          label: listed?.label ?? "Token",
          required: true,
          secret: true,
        };
  const token = (await fillFields([field], variables, ask)).get(name)?.value;
  const tokenHeader =
    auth?.type === "api_key" ? (auth.api_key_name ?? auth.header ?? "X-Api-Key") : undefined;
  return { url, token, tokenHeader, notes };
}

async function draftOfCommandListing(
  { id }: Listing,
  server: Extract<ListedServer, { transport: "stdio" }>,
  fields: ListingField[],
  choices: ListingChoices,
): Promise<BridgeDraft> {
  const startsDocker = server.argv[0] === "docker" && server.argv[1] === "run";
  const onHost = (server.launch ?? (startsDocker ? "host_docker" : "container_exec")) === "host_docker";
  if (onHost && !startsDocker)
    throw unsupportedListing('it is to be launched with Docker, but does not start with "docker run"');
  const inContainer = !onHost && !choices.local;
  if (!inContainer)
    refuseFlags("This server does not run in an app's container", { "--container": choices.container });

  // An app's container has its variables already.
  const named = server.argv.flatMap((word) => [...word.matchAll(PLACEHOLDER)].map(([, name]) => name));
  const needed = fields.filter(({ env_variable }) => !inContainer || named.includes(env_variable));
  const variables = await fillFields(needed, choices.variables, choices.ask);

  const known = [...fields.map(({ env_variable }) => env_variable), ...named.flatMap((name) => name ?? [])];
  const notes = new Set(
    [...choices.variables.keys()]
      .filter((name) => !known.includes(name))
      .map(
        (name) =>
          `The listing has no field ${name}, but the variable is passed to the server anyway.${didYouMean(name, known)}`,
      ),
  );
  const fill = (show: (name: string, variable: ProgramVariable) => string) =>
    server.argv.map((word) =>
      word.replace(PLACEHOLDER, (text, name: string, fallback: string | undefined) => {
        const variable = variables.get(name);
        if (variable?.secret)
          notes.add(`${name} goes into the command line, where other users of this machine can see it.`);
        if (variable) return show(name, variable);
        if (fallback === undefined)
          notes.add(`${text} has no value, and stays in the command line as it is.`);
        return fallback ?? text;
      }),
    );
  const filled = fill((_, { value }) => value);
  const [, ...args] = fill((name) => `\${${name}}`);
  if (!inContainer && dockerLaunchOf(filled)) requireAllowedFlags(filled);

  const argv = [filled[0] ?? "", ...args];
  if (!inContainer) return { argv, variables, notes: [...notes] };
  const container = choices.container ?? server.container ?? `${id}_${OFFICIAL_STORE}-${id}-1`;
  if (!/^\w[\w.-]*$/.test(container)) {
    throw new Problem(
      "invalid_arguments",
      `${JSON.stringify(container)} cannot be a container's name. Pass --container.`,
    );
  }
  notes.add(
    `The server runs in the container ${container}. Choose another with --container, or this machine with --local.`,
  );
  return { argv: ["docker", "exec", "-i", container, ...argv], variables, notes: [...notes] };
}

function requireAllowedFlags(argv: string[]): void {
  const docker = dockerLaunchOf(argv);
  if (docker?.verb !== "run" || docker.flagsAt !== 2)
    throw unsupportedListing('it may use Docker only as "docker run"');
  const refused = docker.flags.find((flag) => !isAllowed(flag));
  if (refused) {
    throw unsupportedListing(
      `it passes ${refused.name} to docker run${ALLOWED_FLAGS.has(refused.name) ? " with a value that is not allowed" : ""}. ` +
        "A listing may use only -i, --rm, --init, -e NAME[=value] and -p PORT[:PORT]. If you trust it, add the command yourself",
    );
  }
  if (!docker.subject) throw unsupportedListing("its docker run names no image");
}

function isAllowed({ name, value }: DockerFlag): boolean {
  if (!ALLOWED_FLAGS.has(name)) return false;
  return ALLOWED_FLAGS.get(name)?.test(value ?? "") ?? value === undefined;
}

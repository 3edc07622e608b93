import { describeCredential } from "../config/credentials.ts";
import { Problem, ProviderProblem } from "../core/problem.ts";
import { type JsonObject, type Result, toTable } from "../core/result.ts";
import type { ConnectionCheck } from "../engine/queries/health-check.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { providers } from "../providers/registry.ts";
import { hasKeychain } from "../setup/keychain-entry.ts";
import { detectClients, type Machine, resolveClients, thisMachine } from "../setup/locate.ts";
import { type ConnectionDraft, NewConnection, type TokenStore } from "../setup/new-connection.ts";
import type { Cli } from "./cli.ts";
import { renderCheck } from "./doctor.ts";
import { askDraft, CAPABILITY_CHOICES, type InitFlags } from "./init-questions.ts";
import { type InstallFlags, install } from "./install.ts";
import { resultOf, showOutcome } from "./install-outcome.ts";
import { askChoice, askYesNo, cancelledError } from "./prompts.ts";
import { hasTerminal, printable } from "./terminal.ts";

const STORE_CHOICES: [TokenStore, string][] = [
  ["keychain", "In the system's keychain"],
  ["file", "In a file that only you can read"],
];

const NEXT_STEPS =
  "Next: stackhand install adds Stackhand to an MCP client, and stackhand find lists what it sees.";

export async function init(cli: Cli, flags: InitFlags): Promise<void> {
  const setup = new NewConnection(cli.env, providers);
  const machine = thisMachine(setup.config.env);
  // Report a misspelt client name before the user types the token.
  resolveClients(flags.client ?? [], machine);
  const mayAsk = hasTerminal();
  const asksForDefaults = mayAsk && !flags.yes;

  const { draft, check } = await findWorkingDraft(setup, flags, mayAsk);
  const found = await chooseFoundSettings(check?.settings, asksForDefaults);
  const caution = providers.find(({ name }) => name === draft.provider)?.guide?.caution;
  const warnsFirst = asksForDefaults && !flags.capability;
  if (caution && warnsFirst) console.error(caution);
  const { connection, advice } = await saveConnection(setup, { ...draft, found }, flags, asksForDefaults);
  const capability = cli.engine.capability(connection, LOCAL_AGENT);
  const sentences = [
    `"${connection.name}" was added to ${setup.config.path}${check ? "" : ", untested"}.`,
    connection.credential && `Its token is in the ${describeCredential(connection.credential)}.`,
    found && `The test found ${describeSettings(found)}, which was saved too.`,
    `Agents have the capability "${capability}" on it.`,
    !warnsFirst && caution,
    advice,
  ];
  const added: Result = { outcome: "ok", message: sentences.filter(Boolean).join(" ") };
  const installFlags: InstallFlags = {
    client: flags.client,
    scope: "user",
    yes: flags.yes,
    json: flags.json,
  };

  if (flags.json) {
    const installed = flags.client && resultOf(await install(cli.engine, installFlags), installFlags);
    const message = [added.message, installed?.message].filter(Boolean).join(" ");
    const data = {
      connection: connection.name,
      capability,
      ...summariseCheck(check),
      install: installed?.data,
    };
    return cli.show({ ...added, ...installed, message, data }, true);
  }
  cli.show(added);
  const wantsInstall = flags.client || (asksForDefaults && (await askToInstall(machine)));
  if (wantsInstall) showOutcome(cli, await install(cli.engine, installFlags), installFlags);
  else console.log(NEXT_STEPS);
}

async function chooseFoundSettings(
  settings: JsonObject = {},
  mayAsk: boolean,
): Promise<JsonObject | undefined> {
  if (Object.keys(settings).length === 0) return undefined;
  const question = `The test found ${describeSettings(settings)}. Save that with the connection?`;
  return !mayAsk || (await askYesNo(question, true)) ? settings : undefined;
}

function describeSettings(settings: JsonObject): string {
  return Object.entries(settings)
    .map(([key, value]) => `"${key}": ${JSON.stringify(value)}`)
    .join(", ");
}

function summariseCheck(check: ConnectionCheck | undefined) {
  const { version, rights, findings = [] } = check ?? {};
  return { version, rights, findings: toTable(findings.map((finding) => ({ ...finding }))) };
}

/** The connection is already saved, so cancelling this prompt just means no. */
async function askToInstall(machine: Machine): Promise<boolean> {
  const titles = detectClients("user", machine).map(({ title }) => title);
  if (titles.length === 0) return false;
  const question = `Add Stackhand to ${titles.join(", ")}? You see each change first.`;
  return askYesNo(question, true).catch(() => false);
}

async function findWorkingDraft(
  setup: NewConnection,
  flags: InitFlags,
  mayAsk: boolean,
  earlier?: ConnectionDraft,
): Promise<{ draft: ConnectionDraft; check?: ConnectionCheck }> {
  const draft = await askDraft(setup, flags, mayAsk, earlier);
  // At a terminal, the connection test reports a malformed token too, and the user can enter it again.
  if (!flags.check || !mayAsk) await setup.validate(draft);
  if (!flags.check) return { draft };
  const check = await setup.testConnection(draft);
  const print = (lines: string[]) => flags.json || console.error(lines.join("\n"));
  if (check.reachable) {
    const answers = `${[draft.provider, check.version].filter(Boolean).join(" ")} answers.`;
    const message = check.rights ? `${answers} Rights: ${check.rights}.` : answers;
    print([{ level: "ok" as const, message }, ...check.findings].flatMap(renderCheck));
    return { draft, check };
  }

  const why = check.findings.map(({ message }) => message).join(" ");
  if (!mayAsk || flags.yes) {
    throw new ProviderProblem(
      check.reason ?? "upstream_error",
      `Nothing was added; --no-check adds the connection without testing it. ${why}`,
    );
  }
  console.error(printable(why));
  const next = await askChoice("The connection test failed. What now?", [
    ["again", "Enter the details again"],
    ["keep", "Add the connection anyway"],
    ["stop", "Stop"],
  ]);
  if (next === "stop") throw cancelledError();
  return next === "keep" ? { draft } : findWorkingDraft(setup, flags, mayAsk, draft);
}

async function saveConnection(
  setup: NewConnection,
  draft: ConnectionDraft,
  flags: InitFlags,
  asksForDefaults: boolean,
) {
  const hasChoice = asksForDefaults && draft.token !== undefined && hasKeychain(setup.config.env);
  const store =
    flags.store ?? (hasChoice ? await askChoice("Where should the token be kept?", STORE_CHOICES) : "file");
  const capability =
    flags.capability ??
    (asksForDefaults ? await askChoice("How much may an agent do?", CAPABILITY_CHOICES) : "read");
  try {
    return await setup.save(draft, store, capability);
  } catch (error) {
    if (!asksForDefaults || store === "file" || !(error instanceof Problem)) throw error;
    // Some providers show a token only once, so offer a file instead of losing it to a locked keychain.
    console.error(printable(error.message));
    if (!(await askYesNo("Keep the token in a file that only you can read instead?", true)))
      throw cancelledError();
    return setup.save(draft, "file", capability);
  }
}

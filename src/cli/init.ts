import { describeCredential } from "../config/credentials.ts";
import { Problem, ProviderProblem } from "../core/problem.ts";
import { type Result, toTable } from "../core/result.ts";
import type { ConnectionCheck } from "../engine/queries/health-check.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { providers } from "../providers/registry.ts";
import { hasKeychain } from "../setup/keychain-entry.ts";
import { clientsNamed, detectClients, type Place, placeOf } from "../setup/locate.ts";
import { type Draft, NewConnection, type TokenStore } from "../setup/new-connection.ts";
import { renderCheck } from "./doctor.ts";
import { askDraft, CAPABILITY_CHOICES, type InitFlags } from "./init-questions.ts";
import { type InstallFlags, install } from "./install.ts";
import { resultOf, showOutcome } from "./install-outcome.ts";
import { askChoice, askYesNo, cancelled } from "./prompts.ts";
import type { Shell } from "./shell.ts";
import { hasTerminal, printable } from "./terminal.ts";

const STORE_CHOICES: [TokenStore, string][] = [
  ["keychain", "In the system's keychain"],
  ["file", "In a file that only you can read"],
];

const NEXT_STEPS =
  "Next: stackhand install adds Stackhand to an MCP client, and stackhand find lists what it sees.";

export async function init(shell: Shell, flags: InitFlags): Promise<void> {
  const setup = new NewConnection(shell.env, providers);
  const place = placeOf(setup.config.env);
  // A misspelt client is better heard of before the token is typed.
  clientsNamed(flags.client ?? [], place);
  const mayAsk = hasTerminal();
  const asksAll = mayAsk && !flags.yes;

  const { draft, check } = await findWorkingDraft(setup, flags, mayAsk);
  const { connection, advice } = await save(setup, draft, flags, asksAll);
  const capability = shell.engine.capability(connection, LOCAL_AGENT);
  const sentences = [
    `"${connection.name}" is added to ${setup.config.path}${check ? "" : ", untried"}.`,
    connection.credential && `Its token is in the ${describeCredential(connection.credential)}.`,
    `Agents have the capability "${capability}" on it.`,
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
    const installed = flags.client && resultOf(await install(shell.engine, installFlags), installFlags);
    const message = [added.message, installed?.message].filter(Boolean).join(" ");
    const data = { connection: connection.name, capability, ...learntBy(check), install: installed?.data };
    return shell.show({ ...added, ...installed, message, data }, true);
  }
  shell.show(added);
  const wantsInstall = flags.client || (asksAll && (await askToInstall(place)));
  if (wantsInstall) showOutcome(shell, await install(shell.engine, installFlags), installFlags);
  else console.log(NEXT_STEPS);
}

function learntBy(check: ConnectionCheck | undefined) {
  const { version, rights, findings = [] } = check ?? {};
  return { version, rights, findings: toTable(findings.map((finding) => ({ ...finding }))) };
}

/** The connection is saved by now, so cancelling is only a no. */
async function askToInstall(place: Place): Promise<boolean> {
  const titles = detectClients("user", place).map(({ title }) => title);
  if (titles.length === 0) return false;
  const question = `Add Stackhand to ${titles.join(", ")}? You see each change first.`;
  return askYesNo(question, true).catch(() => false);
}

async function findWorkingDraft(
  setup: NewConnection,
  flags: InitFlags,
  mayAsk: boolean,
  earlier?: Draft,
): Promise<{ draft: Draft; check?: ConnectionCheck }> {
  const draft = await askDraft(setup, flags, mayAsk, earlier);
  // At a terminal the try tells of a malformed token too, and lets it be entered again.
  if (!flags.check || !mayAsk) await setup.checkForm(draft);
  if (!flags.check) return { draft };
  const check = await setup.tryOut(draft);
  const tell = (lines: string[]) => flags.json || console.error(lines.join("\n"));
  if (check.reachable) {
    const answers = `${[draft.provider, check.version].filter(Boolean).join(" ")} answers.`;
    const message = check.rights ? `${answers} Rights: ${check.rights}.` : answers;
    tell([{ level: "ok" as const, message }, ...check.findings].flatMap(renderCheck));
    return { draft, check };
  }

  const why = check.findings.map(({ message }) => message).join(" ");
  if (!mayAsk || flags.yes) {
    throw new ProviderProblem(
      check.reason ?? "upstream_error",
      `Nothing was added; --no-check adds it untried. ${why}`,
    );
  }
  console.error(printable(why));
  const next = await askChoice("That did not work. What now?", [
    ["again", "Enter it again"],
    ["keep", "Add it as it is"],
    ["stop", "Stop"],
  ]);
  if (next === "stop") throw cancelled();
  return next === "keep" ? { draft } : findWorkingDraft(setup, flags, mayAsk, draft);
}

async function save(setup: NewConnection, draft: Draft, flags: InitFlags, asksAll: boolean) {
  const hasChoice = asksAll && draft.token !== undefined && hasKeychain(setup.config.env);
  const store =
    flags.store ?? (hasChoice ? await askChoice("Where should the token be kept?", STORE_CHOICES) : "file");
  const capability =
    flags.capability ?? (asksAll ? await askChoice("How much may an agent do?", CAPABILITY_CHOICES) : "read");
  try {
    return await setup.save(draft, store, capability);
  } catch (error) {
    if (!asksAll || store === "file" || !(error instanceof Problem)) throw error;
    // Some providers show a token once only, so it is not thrown away over a locked keychain.
    console.error(printable(error.message));
    if (!(await askYesNo("Keep the token in a file that only you can read instead?", true)))
      throw cancelled();
    return setup.save(draft, "file", capability);
  }
}

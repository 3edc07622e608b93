import { readCommand, readVariableName } from "../file-credential.ts";
import type { Connection, CredentialSource, Environment } from "../types.ts";
import type { Entry } from "./file.ts";

const TOKEN_KEYS = ["tokenEnv", "tokenCommand", "tokenKeychain"] as const;
const PASSWORD_KEYS = ["passwordEnv", "passwordCommand", "credentialKeychain"] as const;

const COMMAND_TIMEOUT_MS = 60_000;
const CREDENTIAL_VARIABLE =
  /^(?:HCLOUD_TOKEN|HETZNER_(?:TOKEN|ACCOUNT_TOKEN|ROBOT_USER|ROBOT_PASSWORD|MCP_AUTH_TOKEN))(?:_|$)/;

type Login = Pick<Connection, "credential" | "user" | "userVariable">;

/** An entry's credential: the source that it names, or else the default variable for the entry's name. */
export function readLogin(entry: Entry, env: Environment): Login {
  refuseMixedSources(entry);
  const { surface, userEnv, credentialKeychain } = entry.settings;
  const named = readNamedSource(entry, env);
  const defaultVariable = (base: string, bareName: string) =>
    entry.name === bareName ? base : `${base}_${entry.name.toUpperCase().replaceAll("-", "_")}`;

  if (surface !== "robot") {
    const name =
      surface === "cloud"
        ? defaultVariable("HETZNER_TOKEN", "default")
        : defaultVariable("HETZNER_ACCOUNT_TOKEN", "account");
    return { credential: named ?? { from: "env", name } };
  }
  if (credentialKeychain) return { credential: named, user: credentialKeychain.account };
  const userVariable = userEnv
    ? readVariableName(entry.document, keyPath(entry, "userEnv"), userEnv)
    : defaultVariable("HETZNER_ROBOT_USER", "robot");
  return {
    credential: named ?? { from: "env", name: defaultVariable("HETZNER_ROBOT_PASSWORD", "robot") },
    user: env[userVariable]?.trim(),
    userVariable,
  };
}

function readNamedSource(entry: Entry, env: Environment): CredentialSource | undefined {
  const { document, settings } = entry;
  const [variableKey, commandKey, keychainKey] = settings.surface === "robot" ? PASSWORD_KEYS : TOKEN_KEYS;
  const { [variableKey]: variable, [commandKey]: command, [keychainKey]: keychain } = settings;
  if (variable)
    return { from: "env", name: readVariableName(document, keyPath(entry, variableKey), variable) };
  if (!command) return keychain && { from: "keychain", ...keychain };
  return {
    from: "command",
    ...readCommand(document, keyPath(entry, commandKey), command, env),
    timeoutMs: COMMAND_TIMEOUT_MS,
    withheld: Object.keys(env).filter((name) => CREDENTIAL_VARIABLE.test(name)),
  };
}

function refuseMixedSources(entry: Entry): void {
  const { document, settings } = entry;
  const isGiven = (key: keyof Entry["settings"]) => settings[key] !== undefined;
  const refuse = (key: string, problem: string) => document.error(keyPath(entry, key), `"${key}" ${problem}`);
  const isRobot = settings.surface === "robot";

  const misplaced = (isRobot ? TOKEN_KEYS : (["userEnv", ...PASSWORD_KEYS] as const)).find(isGiven);
  if (misplaced) {
    throw refuse(
      misplaced,
      isRobot
        ? 'names a token, but Robot takes a user and a password. Use "userEnv" and "passwordEnv", or correct "surface".'
        : 'is for Robot. Add "surface": "robot", or name a token with "tokenEnv".',
    );
  }
  const [first, second] = [...TOKEN_KEYS, ...PASSWORD_KEYS].filter(isGiven);
  if (second) throw refuse(second, `and "${first}" both name a credential. Keep one of them.`);
  if (first === "credentialKeychain" && settings.userEnv) {
    throw refuse("userEnv", 'and the account in "credentialKeychain" both name the user. Remove "userEnv".');
  }
  if ((first === "passwordEnv" || first === "passwordCommand") && !settings.userEnv) {
    throw refuse(first, 'needs a user. Add "userEnv", the name of the variable that holds it.');
  }
}

function keyPath({ name }: Entry, key: string): string[] {
  return ["connections", name, key];
}

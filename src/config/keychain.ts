import type { Command } from "./command.ts";

// @napi-rs/keyring cannot read these entries: on Linux it looks for the attribute `username` instead of `account`,
// and on Windows it reads Credential Manager instead of the web credentials vault.

interface KeychainEntry {
  service: string;
  account: string;
}

const WINDOWS_VAULT = [
  "$ErrorActionPreference = 'Stop'",
  "[void][Windows.Security.Credentials.PasswordVault, Windows.Security.Credentials, ContentType = WindowsRuntime]",
  "$vault = New-Object Windows.Security.Credentials.PasswordVault",
];
const WINDOWS_STORE = [
  "$entry = New-Object Windows.Security.Credentials.PasswordCredential($env:STACKHAND_KEYCHAIN_SERVICE, $env:STACKHAND_KEYCHAIN_ACCOUNT, [Console]::In.ReadToEnd())",
  "$vault.Add($entry)",
];
const WINDOWS_LOOKUP = [
  "$entry = $vault.Retrieve($env:STACKHAND_KEYCHAIN_SERVICE, $env:STACKHAND_KEYCHAIN_ACCOUNT)",
  "$entry.RetrievePassword()",
  "[Console]::Out.Write($entry.Password)",
];

/** The command that prints a keychain entry. */
export function keychainLookupCommand(
  { service, account }: KeychainEntry,
  platform: NodeJS.Platform = process.platform,
): Pick<Command, "argv" | "env"> {
  switch (platform) {
    case "darwin":
      return { argv: ["security", "find-generic-password", "-s", service, "-a", account, "-w"], env: {} };
    case "win32":
      return vaultCommand(WINDOWS_LOOKUP, { service, account });
    default:
      return { argv: ["secret-tool", "lookup", "service", service, "account", account], env: {} };
  }
}

/** The command that creates an entry, with the secret on its standard input. The names must need no quoting. */
export function keychainStoreCommand(
  { service, account }: KeychainEntry,
  secret: string,
  platform: NodeJS.Platform = process.platform,
): Pick<Command, "argv" | "env" | "input"> {
  switch (platform) {
    case "darwin": {
      // `security` takes a secret only as an argument, so the whole command goes to its stdin. Hex needs no quoting.
      const input = `add-generic-password -s ${service} -a ${account} -X ${Buffer.from(secret).toString("hex")}\n`;
      return { argv: ["security", "-i"], env: {}, input };
    }
    case "win32":
      return { ...vaultCommand(WINDOWS_STORE, { service, account }), input: secret };
    default: {
      const names = ["service", service, "account", account];
      return {
        argv: ["secret-tool", "store", `--label=${service} ${account}`, ...names],
        env: {},
        input: secret,
      };
    }
  }
}

/** PowerShell would read further arguments as more script, so the names are passed as environment variables. */
function vaultCommand(script: string[], { service, account }: KeychainEntry): Pick<Command, "argv" | "env"> {
  return {
    argv: [
      "powershell.exe",
      "-NoProfile",
      "-NonInteractive",
      "-Command",
      [...WINDOWS_VAULT, ...script].join("; "),
    ],
    env: { STACKHAND_KEYCHAIN_SERVICE: service, STACKHAND_KEYCHAIN_ACCOUNT: account },
  };
}

import type { Command } from "./command.ts";

interface Names {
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

/** The program that prints a keychain entry, and the variables that it needs. */
export function keychainLookup(
  { service, account }: Names,
  platform: NodeJS.Platform = process.platform,
): Pick<Command, "argv" | "env"> {
  switch (platform) {
    case "darwin":
      return { argv: ["security", "find-generic-password", "-s", service, "-a", account, "-w"], env: {} };
    case "win32":
      return inVault(WINDOWS_LOOKUP, { service, account });
    default:
      return { argv: ["secret-tool", "lookup", "service", service, "account", account], env: {} };
  }
}

/** The program that makes an entry, with the secret on its standard input. The names must be plain words. */
export function keychainStore(
  { service, account }: Names,
  secret: string,
  platform: NodeJS.Platform = process.platform,
): Pick<Command, "argv" | "env" | "input"> {
  switch (platform) {
    case "darwin": {
      // It takes a secret only as an argument, so the whole command goes in as input; in hex, which needs no quotes.
      const input = `add-generic-password -s ${service} -a ${account} -X ${Buffer.from(secret).toString("hex")}\n`;
      return { argv: ["security", "-i"], env: {}, input };
    }
    case "win32":
      return { ...inVault(WINDOWS_STORE, { service, account }), input: secret };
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

/** PowerShell would read further arguments as more script, so the names travel as variables. */
function inVault(script: string[], { service, account }: Names): Pick<Command, "argv" | "env"> {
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

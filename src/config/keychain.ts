import type { Command } from "./command.ts";

const WINDOWS_SCRIPT = [
  "$ErrorActionPreference = 'Stop'",
  "[void][Windows.Security.Credentials.PasswordVault, Windows.Security.Credentials, ContentType = WindowsRuntime]",
  "$vault = New-Object Windows.Security.Credentials.PasswordVault",
  "$entry = $vault.Retrieve($env:STACKHAND_KEYCHAIN_SERVICE, $env:STACKHAND_KEYCHAIN_ACCOUNT)",
  "$entry.RetrievePassword()",
  "[Console]::Out.Write($entry.Password)",
].join("; ");

/** The program that prints a keychain entry, and the variables that it needs. */
export function keychainLookup(
  { service, account }: { service: string; account: string },
  platform: NodeJS.Platform = process.platform,
): Pick<Command, "argv" | "env"> {
  switch (platform) {
    case "darwin":
      return { argv: ["security", "find-generic-password", "-s", service, "-a", account, "-w"], env: {} };
    case "win32":
      // PowerShell would read further arguments as more script, so the names travel as variables.
      return {
        argv: ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command", WINDOWS_SCRIPT],
        env: { STACKHAND_KEYCHAIN_SERVICE: service, STACKHAND_KEYCHAIN_ACCOUNT: account },
      };
    default:
      return { argv: ["secret-tool", "lookup", "service", service, "account", account], env: {} };
  }
}

import { statSync } from "node:fs";
import type { Finding } from "../../provider-api/health-check.ts";

/** `critical` means that a credential is written in a config file. */
export type Level = "ok" | Finding["level"] | "critical";

/** One line of the doctor's report. */
export interface Check {
  level: Level;
  subject: string;
  message: string;
  /** Set for every level but `ok`. */
  fix?: string;
}

export function ok(subject: string, message: string): Check {
  return { level: "ok", subject, message };
}

export function warning(subject: string, message: string, fix: string): Check {
  return { level: "warning", subject, message, fix };
}

export function withSubject(subject: string, findings: Finding[]): Check[] {
  return findings.map((finding) => ({ ...finding, subject }));
}

/** Whether the file's mode gives other users any of these rights. Windows has no such modes. */
export function isOpenToOthers(path: string, bits: number): boolean {
  const mode = statSync(path, { throwIfNoEntry: false })?.mode ?? 0;
  return process.platform !== "win32" && (mode & bits) !== 0;
}

export function checkPrivate(subject: string, path: string): Check[] {
  if (!isOpenToOthers(path, 0o044)) return [];
  return [warning(subject, `Other users can read ${path}.`, `Run: chmod 600 ${JSON.stringify(path)}`)];
}

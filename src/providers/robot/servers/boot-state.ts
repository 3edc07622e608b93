import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { getOne, textOrNull, unlessCode, wrapped } from "../api/replies.ts";

/** The choices while a configuration is inactive, and the chosen one while it is active. */
const choice = z.union([z.string(), z.array(z.string())]).nullish();

export const bootConfig = z.object({
  active: z.boolean(),
  password: textOrNull,
  os: choice,
  dist: choice,
  lang: choice,
  authorized_key: z.array(wrapped("key", z.object({ fingerprint: z.string() }))).nullish(),
});
export type BootConfig = z.infer<typeof bootConfig>;

/** By kind, including kinds that can only be armed in the panel. */
type Boot = Record<string, BootConfig | null>;

export interface BootOptions {
  os?: string;
  dist?: string;
  lang?: string;
  authorized_key?: string[];
}

export interface Armed {
  kind: string;
  options: BootOptions;
}

export function readBoot(context: Context, server_number: string): Promise<Boot> {
  const shape = wrapped("boot", z.record(z.string(), bootConfig.nullable()));
  return getOne(context, "/boot/{server_number}", { server_number }, shape);
}

export function optionsOf(config: BootConfig): BootOptions {
  const options: BootOptions = {};
  for (const name of ["os", "dist", "lang"] as const) {
    const value = config[name];
    if (typeof value === "string") options[name] = value;
  }
  const keys = config.authorized_key?.map(({ fingerprint }) => fingerprint) ?? [];
  if (keys.length > 0) options.authorized_key = keys.toSorted();
  return options;
}

/** Only one should be active. If more are, an installer is the one that matters. */
export function armedIn(boot: Boot): Armed | null {
  const active = Object.entries(boot).flatMap(([kind, config]) =>
    config?.active ? [{ kind, options: optionsOf(config) }] : [],
  );
  return active.find(isInstaller) ?? active[0] ?? null;
}

/** What the next boot starts instead of the disks. If that cannot be read, this fails: it never assumes "nothing". */
export async function readArmed(context: Context, server_number: string): Promise<Armed | null> {
  return armedIn((await unlessCode("BOOT_NOT_AVAILABLE", readBoot(context, server_number))) ?? {});
}

export function isInstaller({ kind }: Pick<Armed, "kind">): boolean {
  return kind !== "rescue";
}

export function describeBoot({ kind, options }: Armed): string {
  const name = isInstaller({ kind }) ? `${kind} installer` : "rescue system";
  const system = options.dist ?? options.os;
  return system ? `${name} (${system})` : name;
}

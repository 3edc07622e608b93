import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { getOne, textOrNull, undefinedOnCode, wrapped } from "../api/replies.ts";

/** Robot returns the list of choices while a configuration is inactive, and the chosen value while it is active. */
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

/** The configurations by kind, including kinds that can only be armed in the Robot panel. */
type Boot = Record<string, BootConfig | null>;

export const bootOptions = z.object({
  os: z.string().optional(),
  dist: z.string().optional(),
  lang: z.string().optional(),
  authorized_key: z.array(z.string()).optional(),
});
export type BootOptions = z.output<typeof bootOptions>;

/** The rescue system or installer that the next boot starts instead of the installed system. */
export const armedBoot = z.object({ kind: z.string(), options: bootOptions });
export type ArmedBoot = z.output<typeof armedBoot>;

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

/** Only one configuration should be active. If several are, an installer wins, since it wipes the disks. */
export function findArmed(boot: Boot): ArmedBoot | null {
  const active = Object.entries(boot).flatMap(([kind, config]) =>
    config?.active ? [{ kind, options: optionsOf(config) }] : [],
  );
  return active.find(isInstaller) ?? active[0] ?? null;
}

/** Returns null if nothing is armed. A failed read throws, so that an armed installer is never overlooked. */
export async function readArmed(context: Context, server_number: string): Promise<ArmedBoot | null> {
  return findArmed((await undefinedOnCode("BOOT_NOT_AVAILABLE", readBoot(context, server_number))) ?? {});
}

export function isInstaller({ kind }: Pick<ArmedBoot, "kind">): boolean {
  return kind !== "rescue";
}

export function describeBoot({ kind, options }: ArmedBoot): string {
  const name = isInstaller({ kind }) ? `${kind} installer` : "rescue system";
  const system = options.dist ?? options.os;
  return system ? `${name} (${system})` : name;
}

import type { Key } from "./key.ts";
import type { Server } from "./server.ts";
import type { World } from "./world.ts";

export type BootKind = "rescue" | "linux" | "vnc" | "windows";

export interface BootConfig {
  kind: BootKind;
  /** The `os` of the rescue system or the `dist` of an installer. */
  system: string;
  lang: string | null;
  password: string | null;
  keys: Key[];
}

export const BOOT_CHOICES: Record<BootKind, { systems: string[]; langs: string[] }> = {
  rescue: { systems: ["linux", "vkvm"], langs: [] },
  linux: { systems: ["Debian 12 base", "Debian 13 base", "Ubuntu 24.04 LTS base"], langs: ["en"] },
  vnc: { systems: ["Fedora-41", "openSUSE-15.6"], langs: ["de_DE", "en_US"] },
  windows: { systems: ["standard"], langs: ["en", "de"] },
};

export function arm(
  world: World,
  server: Server,
  kind: BootKind,
  init: Partial<BootConfig> = {},
): BootConfig {
  const { systems, langs } = BOOT_CHOICES[kind];
  const config: BootConfig = {
    kind,
    system: systems[0] ?? "",
    lang: langs[0] ?? null,
    password: world.random.secret(14),
    keys: [],
    ...init,
  };
  server.armed = config;
  server.lastArmed[kind] = config;
  return config;
}

/** A configuration serves for one boot, whatever causes that boot. */
export function boot(server: Server): void {
  const { armed } = server;
  server.running = true;
  server.bootedFrom = armed?.kind ?? "disk";
  server.armed = null;
  if (armed && armed.kind !== "rescue") server.wipes.push(armed);
}

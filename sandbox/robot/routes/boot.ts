import { type Call, type Handler, type Handlers, serverOf } from "../http/handler.ts";
import { conflict, Refusal, unavailable, wrapped } from "../http/replies.ts";
import { arm, BOOT_CHOICES, type BootConfig, type BootKind } from "../model/boot.ts";
import { type Server, serverIds } from "../model/server.ts";
import { authorizedKeys, keyReferences } from "./keys.ts";

const KINDS: BootKind[] = ["rescue", "linux", "vnc", "windows"];

/** Without the Windows addon the object can still be read: its choices are null. */
function bootable(call: Call, kind?: BootKind): Server {
  const server = serverOf(call);
  const lacksKind = kind !== undefined && kind !== "windows" && !server.bootKinds.includes(kind);
  if (server.bootKinds.length === 0 || lacksKind) throw unavailable("BOOT");
  return server;
}

function armedAs(server: Server, kind: BootKind): BootConfig | undefined {
  return server.armed?.kind === kind ? server.armed : undefined;
}

/** The same field lists the choices while inactive and holds the chosen one while active. */
function view(server: Server, kind: BootKind, config = armedAs(server, kind)) {
  const choices = server.bootKinds.includes(kind) ? BOOT_CHOICES[kind] : undefined;
  const system = config?.system ?? choices?.systems ?? null;
  return {
    ...serverIds(server),
    ...(kind === "rescue" ? { os: system } : { dist: system, lang: config?.lang ?? choices?.langs ?? null }),
    ...(kind !== "windows" && { arch: config ? 64 : [64] }),
    active: config === server.armed,
    password: config?.password ?? null,
    ...((kind === "rescue" || kind === "linux") && {
      authorized_key: keyReferences(config?.keys ?? []),
      host_key: [],
    }),
  };
}

function read(kind: BootKind): Handler {
  return (call) => wrapped(kind, view(bootable(call, kind), kind));
}

function readLast(kind: BootKind): Handler {
  return (call) => {
    const server = bootable(call, kind);
    return wrapped(kind, view(server, kind, server.lastArmed[kind]));
  };
}

function activate(kind: BootKind, systemParameter: "os" | "dist"): Handler {
  return (call) => {
    const server = bootable(call, kind);
    if (!server.bootKinds.includes(kind)) {
      throw new Refusal(404, "WINDOWS_MISSING_ADDON", "This server has no Windows licence");
    }
    const { systems, langs } = BOOT_CHOICES[kind];
    const system = call.form.choice(systemParameter, systems, systems[0]);
    const lang = kind === "rescue" ? null : call.form.choice("lang", langs);
    const keys = authorizedKeys(call);
    if (server.armed?.kind === kind) throw conflict("It is active already", "BOOT_ALREADY_ENABLED");
    if (server.armed) throw conflict("Another boot configuration is active", "BOOT_BLOCKED");
    arm(call.world, server, kind, { system, lang, keys });
    return wrapped(kind, view(server, kind));
  };
}

function deactivate(kind: BootKind): Handler {
  return (call) => {
    const server = bootable(call, kind);
    if (armedAs(server, kind)) server.armed = null;
    return wrapped(kind, view(server, kind));
  };
}

export const boot = {
  "GET /boot/{n}": (call) => {
    const server = bootable(call);
    return wrapped("boot", Object.fromEntries(KINDS.map((kind) => [kind, view(server, kind)])));
  },
  "GET /boot/{n}/rescue": read("rescue"),
  "POST /boot/{n}/rescue": activate("rescue", "os"),
  "DELETE /boot/{n}/rescue": deactivate("rescue"),
  "GET /boot/{n}/rescue/last": readLast("rescue"),
  "GET /boot/{n}/linux": read("linux"),
  "POST /boot/{n}/linux": activate("linux", "dist"),
  "DELETE /boot/{n}/linux": deactivate("linux"),
  "GET /boot/{n}/linux/last": readLast("linux"),
  "GET /boot/{n}/vnc": read("vnc"),
  "POST /boot/{n}/vnc": activate("vnc", "dist"),
  "DELETE /boot/{n}/vnc": deactivate("vnc"),
  "GET /boot/{n}/windows": read("windows"),
  "POST /boot/{n}/windows": activate("windows", "os"),
  "DELETE /boot/{n}/windows": deactivate("windows"),
} satisfies Handlers;

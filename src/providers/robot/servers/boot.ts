import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { callTo, dynamicCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type Operation } from "../../../provider-api/operation.ts";
import { differingFields } from "../../../provider-kit/compare.ts";
import { tryParse } from "../../../transport/reply.ts";
import { authorizedKeys, byServer, text } from "../api/arguments.ts";
import { recordRead } from "../api/reads.ts";
import { getOne, wrapped } from "../api/replies.ts";
import { requestFor } from "../api/request.ts";
import { defineEdit } from "../builders/edit.ts";
import {
  type BootConfig,
  type BootOptions,
  bootConfig,
  bootOptions,
  describeBoot,
  findArmed,
  isInstaller,
  optionsOf,
  readBoot,
} from "./boot-state.ts";
import { readServerLabel, serverRef } from "./record.ts";

type BootArgs = BootOptions & { server_number: string };

interface BootKind {
  kind: "rescue" | "linux" | "vnc" | "windows";
  noun: string;
  keywords: string;
  args: z.ZodType<BootArgs>;
  /** The arguments that Robot returns under the same name once the boot is armed. */
  echoed: (keyof BootOptions)[];
  /** Robot has a route that shows how this kind was last armed. */
  remembersLast?: boolean;
}

const KINDS: BootKind[] = [
  {
    kind: "rescue",
    noun: "rescue system",
    keywords: "recovery live system root password locked out vkvm",
    args: byServer.extend({
      os: text.describe("such as linux or vkvm"),
      authorized_key: authorizedKeys,
      keyboard: text.optional(),
    }),
    echoed: ["os", "authorized_key"],
    remembersLast: true,
  },
  {
    kind: "linux",
    noun: "automatic Linux installer",
    keywords: "reinstall operating system os image debian ubuntu",
    args: byServer.extend({ dist: text, lang: text, authorized_key: authorizedKeys }),
    echoed: ["dist", "lang", "authorized_key"],
    remembersLast: true,
  },
  {
    kind: "vnc",
    noun: "VNC installer",
    keywords: "reinstall operating system os graphical",
    args: byServer.extend({ dist: text, lang: text }),
    echoed: ["dist", "lang"],
  },
  {
    kind: "windows",
    noun: "Windows installer",
    keywords: "reinstall operating system os",
    args: byServer.extend({ lang: text, os: text.optional() }),
    echoed: ["lang"],
  },
];

const pathOf = ({ kind }: BootKind) => `/boot/{server_number}/${kind}`;

function readConfig(context: Context, boot: BootKind, server_number: string): Promise<BootConfig> {
  return getOne(context, pathOf(boot), { server_number }, wrapped(boot.kind, bootConfig));
}

function pickEchoed({ echoed }: BootKind, options: BootOptions) {
  const keys = [...new Set(options.authorized_key)].toSorted();
  const values = { ...options, authorized_key: keys.length > 0 ? keys : undefined };
  return Object.fromEntries(echoed.flatMap((name) => (values[name] ? [[name, values[name]]] : [])));
}

function isArmedAs(boot: BootKind, config: BootConfig, args: BootOptions): boolean {
  // The empty list makes a key that was not requested count as a difference.
  const comparable = (options: BootOptions) => ({ authorized_key: [], ...pickEchoed(boot, options) });
  return config.active && differingFields(comparable(optionsOf(config)), comparable(args)).length === 0;
}

async function requireArmable(context: Context, { kind, echoed }: BootKind, args: BootArgs): Promise<void> {
  const { server_number } = args;
  const boot = await readBoot(context, server_number);
  const armed = findArmed(boot);
  if (armed) {
    throw new Problem(
      "conflict",
      `The ${describeBoot(armed)} is armed on this server, and only one can be. Deactivate it first.`,
    );
  }
  for (const name of echoed.filter((each) => each !== "authorized_key")) {
    const choices = boot[kind]?.[name];
    if (Array.isArray(choices) && !choices.includes(args[name] ?? "")) {
      throw new Problem("invalid_arguments", `"${name}" must be one of: ${choices.join(", ")}.`);
    }
  }
}

function defineActivate(boot: BootKind): Operation {
  const { kind, noun } = boot;
  const route = { method: "POST", path: pathOf(boot) } as const;
  const wipes = isInstaller(boot);

  return defineWrite({
    ...route,
    id: `robot.activate_${kind}`,
    summary: `Arm the ${noun} for a dedicated server's next boot${wipes ? ", which wipes its disks" : ""}`,
    keywords: `enable ${boot.keywords}`,
    effect: "destructive",
    args: boot.args,
    stored: { state: z.null(), receipt: z.object({ password: z.string().nullable() }).optional() },

    async prepare(context, args) {
      const server = await readServerLabel(context, args.server_number);
      await requireArmable(context, boot, args);
      const options = Object.entries(pickEchoed(boot, args)).map(([field, after]) => ({ field, after }));
      return {
        title: `arm the ${describeBoot({ kind, options: args })} on ${server}`,
        target: serverRef(context, args.server_number),
        diff: [{ field: "next_boot", before: "disks", after: kind }, ...options],
        dangers: [
          wipes
            ? "The next boot, whoever causes it, starts an installer that wipes the disks."
            : "Grants root access to the server and its disks at the next boot.",
        ],
        warnings: ["This only arms the next boot. Restart the server to use it."],
        interrupts: true,
        losesData: wipes,
        state: null,
      };
    },

    async send(context, args) {
      const reply = await context.http.send(requestFor(route, args));
      const config = tryParse(reply.text, wrapped(kind, bootConfig));
      return config && { password: config.password };
    },

    async check(context, { args, receipt }) {
      const config = await readConfig(context, boot, args.server_number);
      if (!config.active) return { status: "untouched", message: `The ${noun} is not armed.` };
      if (!isArmedAs(boot, config, args)) {
        const message = `The ${noun} is armed with other options. Read robot.get_${kind} before any restart.`;
        return { status: "mismatch", message };
      }
      // Robot keeps returning the password while the boot is armed, so a lost reply does not lose it.
      const password = receipt?.password ?? config.password;
      return { status: "confirmed", message: `The ${noun} is armed.`, receipt: { password } };
    },

    issued: (receipt) => (receipt?.password ? { [`${kind}_password`]: receipt.password } : {}),

    undo: {
      calls: ({ args: { server_number } }) => [callTo(`robot.deactivate_${kind}`, { server_number })],
      async drift(context, { args, receipt }) {
        const config = await readConfig(context, boot, args.server_number);
        if (!config.active) return `The ${noun} is no longer armed: it was used or deactivated.`;
        const isSame =
          isArmedAs(boot, config, args) && config.password === (receipt?.password ?? config.password);
        return isSame ? undefined : `The ${noun} has been armed again since.`;
      },
    },
  });
}

function defineDeactivate(boot: BootKind): Operation {
  const { kind, noun } = boot;
  return defineEdit({
    id: `robot.deactivate_${kind}`,
    summary: `Disarm the ${noun}, so that a dedicated server boots from its disks`,
    keywords: `disable abort ${boot.keywords}`,
    method: "DELETE",
    path: pathOf(boot),
    effect: "write",
    args: byServer,
    noun,
    value: z.object({ active: z.boolean(), options: bootOptions }),
    async read(context, { server_number }) {
      const config = await readConfig(context, boot, server_number);
      return { active: config.active, options: pickEchoed(boot, optionsOf(config)) };
    },
    propose: async (_, { server_number }, context) => ({
      title: `disarm the ${noun} on ${await readServerLabel(context, server_number)}`,
      target: serverRef(context, server_number),
      after: { active: false },
    }),
    inverse: ({ options }, args) => [dynamicCall(`robot.activate_${kind}`, { ...args, ...options })],
  });
}

function defineReads(boot: BootKind): Operation[] {
  const { kind, noun, keywords } = boot;
  const shared = { keywords, args: byServer, wrapper: kind };
  const current = recordRead({
    ...shared,
    id: `robot.get_${kind}`,
    summary: `Show whether a dedicated server's ${noun} is armed, or else its choices`,
    path: pathOf(boot),
  });
  const last = recordRead({
    ...shared,
    id: `robot.get_last_${kind}`,
    summary: `Show how a dedicated server's ${noun} was last armed`,
    path: `${pathOf(boot)}/last`,
  });
  return boot.remembersLast ? [current, last] : [current];
}

export const bootOperations = [
  recordRead({
    id: "robot.get_boot",
    summary: "Show what a dedicated server will start at its next boot, and what it could",
    keywords: "rescue installer armed active configuration",
    path: "/boot/{server_number}",
    args: byServer,
    wrapper: "boot",
  }),
  ...KINDS.flatMap((boot) => [...defineReads(boot), defineActivate(boot), defineDeactivate(boot)]),
];

import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import { byServer, noArgs } from "../api/arguments.ts";
import { listRead, recordRead } from "../api/reads.ts";
import { anyRecord, getOne, undefinedOnCode } from "../api/replies.ts";
import { requestFor } from "../api/request.ts";
import { SLOW_POLL_MS } from "../builders/edit.ts";
import { readArmed } from "./boot-state.ts";
import {
  assessArmedBoot,
  checkPower,
  type Expectation,
  opposite,
  type Power,
  readPower,
  storedPower,
  undoPower,
} from "./power-state.ts";
import { readServerLabel, serverRef } from "./record.ts";

const RESET = { method: "POST", path: "/reset/{server_number}" } as const;
const WAKE = { method: "POST", path: "/wol/{server_number}" } as const;
const WHY_IRREVERSIBLE = "Only a reported change of power can be undone, on a server with a power button.";

const resetArgs = byServer
  .extend({
    type: z
      .enum(["sw", "hw", "power", "power_long", "man"])
      .describe("Ctrl+Alt+Del, reset button, power button (a toggle), forced off, or a technician"),
    power_state: z.enum(["on", "off"]).optional().describe("press the power button only to reach this state"),
  })
  .refine(
    ({ type, power_state }) => !power_state || type === "power",
    '"power_state" needs the type "power"',
  );
type ResetArgs = z.infer<typeof resetArgs>;

const RESETS: Record<ResetArgs["type"], { verb: string; danger?: string }> = {
  sw: { verb: "send Ctrl+Alt+Del to" },
  hw: { verb: "hard-reset", danger: "Resets the machine without a shutdown, so unwritten data is lost." },
  power: { verb: "press the power button of" },
  power_long: { verb: "force off", danger: "Cuts the power without a shutdown, so unwritten data is lost." },
  man: {
    verb: "send a technician to reset",
    danger: "A technician restarts the machine by hand, at a time that you cannot choose.",
  },
};

const UNKNOWN_POWER_DANGER =
  "Robot does not report this server's power, so the button may switch it on or off.";

function requirePossible({ type, power_state }: ResetArgs, types: string[], power: Power | null): void {
  if (!types.includes(type)) {
    const offer =
      types.length > 0
        ? `Choose one of ${types.join(", ")} with robot.reset_server`
        : "It offers no reset type at all";
    throw new Problem("unsupported", `This server does not offer the reset type "${type}". ${offer}.`);
  }
  if (power_state && !power) {
    throw new Problem(
      "unsupported",
      `${UNKNOWN_POWER_DANGER} Shut it down from inside, or call robot.reset_server without "power_state".`,
    );
  }
  if (type === "sw" && power === "off")
    throw new Problem("conflict", "The server is off, so it cannot restart. Start it instead.");
}

function powerAfter({ type, power_state }: ResetArgs, power: Power | null): Power | null {
  if (!power) return null;
  if (type === "power") return power_state ?? opposite(power);
  return type === "power_long" ? "off" : null;
}

function powerDiff(before: Power | null, after: Power | null) {
  return after && after !== before ? [{ field: "power", before, after }] : [];
}

const resetServer = defineWrite<ResetArgs, Expectation, null>({
  ...RESET,
  id: "robot.reset_server",
  summary: "Restart, reset or switch off a dedicated server, or have a technician do it",
  keywords: "reboot power cycle shutdown hardware ctrl alt del hard hung frozen button",
  effect: "write",
  maxPollMs: SLOW_POLL_MS,
  stored: storedPower,
  args: resetArgs,

  async prepare(context, args) {
    const { server_number, type } = args;
    const server = await readServerLabel(context, server_number);
    const { types, power } = await readPower(context, server_number);
    requirePossible(args, types, power);
    const armed = await readArmed(context, server_number);

    const after = powerAfter(args, power);
    const hazards = assessArmedBoot(armed, after !== "off");
    const danger = type === "power" && !power ? UNKNOWN_POWER_DANGER : RESETS[type].danger;
    const reversible = after !== null && types.includes("power");
    const outcome = type === "power" && after ? ` to switch it ${after}` : "";
    return {
      ...hazards,
      title: `${RESETS[type].verb} ${server}${outcome}${hazards.losesData ? ", with its installer armed" : ""}`,
      target: serverRef(context, server_number),
      diff: powerDiff(power, after),
      dangers: [...hazards.dangers, ...(danger ? [danger] : [])],
      interrupts: after !== "on",
      unchanged: after !== null && after === power,
      irreversible: reversible ? undefined : WHY_IRREVERSIBLE,
      state: { power: after, boots: type === "sw" || type === "hw" ? armed : null, reversible },
    };
  },

  async send(context, args) {
    await context.http.send(requestFor(RESET, args, { type: args.type }));
    return null;
  },
  check: checkPower,
  undo: undoPower,
});

const wakeServer = defineWrite<z.infer<typeof byServer>, Expectation, null>({
  ...WAKE,
  id: "robot.wake_server",
  summary: "Switch a dedicated server on with a Wake on LAN packet",
  keywords: "wol start power on boot",
  effect: "write",
  maxPollMs: SLOW_POLL_MS,
  stored: storedPower,
  args: byServer,

  async prepare(context, args) {
    const { server_number } = args;
    const server = await readServerLabel(context, server_number);
    const { types, power } = await readPower(context, server_number);
    const after: Power | null = power && "on";
    const reversible = power === "off" && types.includes("power");
    const prepared = {
      title: `wake ${server}`,
      target: serverRef(context, server_number),
      diff: powerDiff(power, after),
      irreversible: reversible ? undefined : WHY_IRREVERSIBLE,
      state: { power: after, boots: null, reversible },
    };
    if (power === "on") return { ...prepared, unchanged: true };

    if (!(await undefinedOnCode("WOL_NOT_AVAILABLE", getOne(context, WAKE.path, args, anyRecord)))) {
      throw new Problem(
        "unsupported",
        'This server has no Wake on LAN. Press its power button with robot.reset_server and the type "power".',
      );
    }
    const hazards = assessArmedBoot(await readArmed(context, server_number), true);
    return {
      ...prepared,
      ...hazards,
      title: prepared.title + (hazards.losesData ? ", with its installer armed" : ""),
    };
  },

  async send(context, args) {
    await context.http.send(requestFor(WAKE, args));
    return null;
  },
  check: checkPower,
  undo: undoPower,
});

export const powerOperations = [
  listRead({
    id: "robot.list_resets",
    summary: "List the reset types that each dedicated server offers",
    keywords: "reboot restart options",
    path: "/reset",
    args: noArgs,
    wrapper: "reset",
  }),
  recordRead({
    id: "robot.get_reset",
    summary: "Show whether a dedicated server is powered on, and its reset types",
    keywords: "running operating status reboot options",
    path: RESET.path,
    args: byServer,
    wrapper: "reset",
  }),
  recordRead({
    id: "robot.get_wol",
    summary: "Check that a dedicated server has Wake on LAN",
    keywords: "power on available",
    path: WAKE.path,
    args: byServer,
    wrapper: "wol",
  }),
  resetServer,
  wakeServer,
];

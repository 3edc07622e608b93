import * as z from "zod";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Undo } from "../../../provider-api/operation.ts";
import type { Check, Prepared, Sent } from "../../../provider-api/write.ts";
import { isOverdue, type Timeout } from "../../../provider-kit/deadline.ts";
import { getOne, undefinedOnCode, wrapped } from "../api/replies.ts";
import { type ArmedBoot, armedBoot, describeBoot, isInstaller, readArmed } from "./boot-state.ts";

const POWER_MINUTES = 5;
const POWER_TIMEOUT: Timeout = { fixedMs: POWER_MINUTES * 60_000 };

const powerState = z.enum(["on", "off"]);
export type Power = z.output<typeof powerState>;

/** The stored state of a reset or a wake-up: the effects that `check` looks for. */
const expectation = z.object({
  /** Null if Robot does not report the server's power, or the write does not change it. */
  power: powerState.nullable(),
  /** A boot disarms this, which is the only sign of a restart that Robot shows. */
  boots: armedBoot.nullable(),
  /** The power button can undo the write. */
  reversible: z.boolean(),
});
export type Expectation = z.output<typeof expectation>;

export const storedPower = { state: expectation, receipt: z.null() };

type Target = { server_number: string };

const resetReply = wrapped(
  "reset",
  z.object({ type: z.array(z.string()), operating_status: z.string().nullish() }),
);

export async function readPower(context: Context, server_number: string) {
  const reset = await undefinedOnCode(
    "RESET_NOT_AVAILABLE",
    getOne(context, "/reset/{server_number}", { server_number }, resetReply),
  );
  return { types: reset?.type ?? [], power: powerOf(reset?.operating_status ?? "") };
}

/** Robot has no fixed list of statuses, so one that says neither on nor off counts as unknown. */
function powerOf(status: string): Power | null {
  if (status === "running") return "on";
  return /\boff\b/.test(status) ? "off" : null;
}

export function opposite(power: Power): Power {
  return power === "on" ? "off" : "on";
}

/** Lists the dangers of an armed boot. A plan goes stale if the armed boot changes. */
export function assessArmedBoot(armed: ArmedBoot | null, willBoot: boolean) {
  const hazards = { basis: armed, losesData: false, dangers: [], warnings: [] } satisfies Partial<Prepared>;
  if (!armed) return hazards;
  const name = describeBoot(armed);
  if (!isInstaller(armed)) {
    const instead = [`The ${name} is armed, so the next boot starts it instead of the disks.`];
    return willBoot ? { ...hazards, dangers: instead } : { ...hazards, warnings: instead };
  }
  const danger =
    `The ${name} is armed: the next boot starts it, and it WIPES THE DISKS. ` +
    "To keep them, deactivate the installer first.";
  return { ...hazards, losesData: true, dangers: [danger] };
}

export async function checkPower(context: Context, sent: Sent<Target, Expectation>): Promise<Check<never>> {
  const { args, state, sentAt } = sent;
  const isWaiting = !isOverdue(context, sentAt, POWER_TIMEOUT);

  if (state.power) {
    const { power } = await readPower(context, args.server_number);
    if (power === state.power)
      return { status: "confirmed", message: `Robot reports the server as ${power}.` };
    if (isWaiting)
      return { status: "pending", message: `Robot does not report the server as ${state.power} yet.` };
    if (power) {
      const message = `The server is still ${power} after ${POWER_MINUTES} minutes. robot.get_reset lists the other reset types.`;
      return { status: "untouched", message };
    }
  } else if (state.boots) {
    const name = describeBoot(state.boots);
    if (!(await readArmed(context, args.server_number)))
      return { status: "confirmed", message: `The ${name} is no longer armed, as after a boot into it.` };
    if (isWaiting) return { status: "pending", message: `The server has not booted into the ${name} yet.` };
  }
  return {
    status: "unavailable",
    message: "Robot does not show whether the write had an effect. Check the server itself.",
  };
}

export const undoPower: Undo<Target, Expectation, null> = {
  calls({ args: { server_number }, state: { power, reversible } }) {
    if (!power || !reversible) return [];
    return [callTo("robot.reset_server", { server_number, type: "power", power_state: opposite(power) })];
  },
  async drift(context, { args, state }) {
    const { power } = await readPower(context, args.server_number);
    return power === state.power ? undefined : `The server is not reported as ${state.power}.`;
  },
};

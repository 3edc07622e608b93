import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import type { Undo } from "../../../provider-api/operation.ts";
import type { Check, Prepared, Sent } from "../../../provider-api/write.ts";
import { getOne, unlessCode, wrapped } from "../api/replies.ts";
import { type Armed, describeBoot, isInstaller, readArmed } from "./boot-state.ts";

const TIMEOUT_MINUTES = 5;

export type Power = "on" | "off";

/** What a reset or a wake-up should be seen to do. */
export interface Expectation {
  /** Null where Robot does not report power, or the write leaves it as it is. */
  power: Power | null;
  /** The boot uses this up, which is the only trace that a restart leaves. */
  boots: Armed | null;
  /** The power button can put it back. */
  reversible: boolean;
}

type Target = { server_number: string };

const resetReply = wrapped(
  "reset",
  z.object({ type: z.array(z.string()), operating_status: z.string().nullish() }),
);

export async function readPower(context: Context, server_number: string) {
  const reset = await unlessCode(
    "RESET_NOT_AVAILABLE",
    getOne(context, "/reset/{server_number}", { server_number }, resetReply),
  );
  return { types: reset?.type ?? [], power: powerOf(reset?.operating_status ?? "") };
}

/** The statuses are an open set, so one that says neither counts as unknown. */
function powerOf(status: string): Power | null {
  if (status === "running") return "on";
  return /\boff\b/.test(status) ? "off" : null;
}

export function opposite(power: Power): Power {
  return power === "on" ? "off" : "on";
}

/** What the plan must say about the next boot. A plan goes stale when that changes. */
export function bootHazards(armed: Armed | null, boots: boolean) {
  const hazards = { basis: armed, losesData: false, dangers: [], warnings: [] } satisfies Partial<Prepared>;
  if (!armed) return hazards;
  const name = describeBoot(armed);
  if (!isInstaller(armed)) {
    const instead = [`The ${name} is armed, so the next boot starts it instead of the disks.`];
    return boots ? { ...hazards, dangers: instead } : { ...hazards, warnings: instead };
  }
  const danger =
    `The ${name} is armed: the next boot starts it, and it WIPES THE DISKS. ` +
    "To keep them, deactivate the installer first.";
  return { ...hazards, losesData: true, dangers: [danger] };
}

export async function checkPower(context: Context, sent: Sent<Target, Expectation>): Promise<Check<never>> {
  const { args, state, sentAt } = sent;
  const patient = Date.now() - sentAt < TIMEOUT_MINUTES * 60_000;

  if (state.power) {
    const { power } = await readPower(context, args.server_number);
    if (power === state.power)
      return { status: "confirmed", message: `Robot reports the server as ${power}.` };
    if (patient)
      return { status: "pending", message: `Robot does not report the server as ${state.power} yet.` };
    if (power) {
      const message = `The server is still ${power} after ${TIMEOUT_MINUTES} minutes. robot.get_reset lists other ways.`;
      return { status: "untouched", message };
    }
  } else if (state.boots) {
    const name = describeBoot(state.boots);
    if (!(await readArmed(context, args.server_number)))
      return { status: "confirmed", message: `The ${name} is no longer armed, as after a boot into it.` };
    if (patient) return { status: "pending", message: `The server has not booted into the ${name} yet.` };
  }
  return { status: "unavailable", message: "Robot does not show what came of it. Check the server itself." };
}

export const undoPower: Undo<Target, Expectation, unknown> = {
  calls({ args: { server_number }, state: { power, reversible } }) {
    if (!power || !reversible) return [];
    return [
      {
        operation: "robot.reset_server",
        args: { server_number, type: "power", power_state: opposite(power) },
      },
    ];
  },
  async drift(context, { args, state }) {
    const { power } = await readPower(context, args.server_number);
    return power === state.power ? undefined : `The server is not reported as ${state.power}.`;
  },
};

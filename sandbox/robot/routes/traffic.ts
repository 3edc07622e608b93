import type { Call, Handlers } from "../http/handler.ts";
import { found, invalid, missing, wrapped } from "../http/replies.ts";
import type { Address } from "../model/address.ts";

const HOUR_MS = 3_600_000;

/** `rest` completes a bound to a full time. The last two digits of a bound are its step. */
const PERIODS = {
  day: { pattern: /^\d{4}-\d\d-\d\dT\d\d$/, rest: ":00:00Z" },
  month: { pattern: /^\d{4}-\d\d-\d\d$/, rest: "T00:00:00Z" },
  year: { pattern: /^\d{4}-\d\d$/, rest: "-01T00:00:00Z" },
};

type Period = keyof typeof PERIODS;

interface Step {
  label: string;
  hours: number;
}

function bound({ form }: Call, name: string, type: Period): string {
  const { pattern, rest } = PERIODS[type];
  const value = form.text(name);
  if (!pattern.test(value) || Number.isNaN(Date.parse(value + rest))) throw invalid(name);
  return value;
}

function completedSteps(type: Period, from: string, to: string, now: number): Step[] {
  const steps: Step[] = [];
  for (let step = Number(from.slice(-2)); step <= Number(to.slice(-2)); step += 1) {
    const label = String(step).padStart(2, "0");
    const start = new Date(from.slice(0, -2) + label + PERIODS[type].rest);
    const end =
      type === "year"
        ? Date.UTC(start.getUTCFullYear(), start.getUTCMonth() + 1)
        : start.getTime() + (type === "day" ? 1 : 24) * HOUR_MS;
    if (end <= now) steps.push({ label, hours: (end - start.getTime()) / HOUR_MS });
  }
  return steps;
}

function usage({ gbPerHour }: Address, hours: number) {
  const total = (rate: number) => Number((rate * hours).toFixed(4));
  return { in: total(gbPerHour.in), out: total(gbPerHour.out), sum: total(gbPerHour.in + gbPerHour.out) };
}

function requested({ form, state }: Call): { key: string; row: Address }[] {
  const ips = form.list("ip").map((ip) => {
    const row = found(
      state.ips.find((candidate) => candidate.ip === ip),
      "IP",
    );
    return { key: ip, row };
  });
  const subnets = form.list("subnet").map((ip) => {
    const row = found(
      state.subnets.find((candidate) => candidate.ip === ip),
      "subnet",
    );
    return { key: `${ip}/${row.mask}`, row };
  });
  if (ips.length + subnets.length === 0) throw missing("ip", "subnet");
  return [...ips, ...subnets];
}

export const traffic = {
  "POST /traffic": (call) => {
    const type = call.form.choice("type", ["day", "month", "year"]);
    const from = bound(call, "from", type);
    const to = bound(call, "to", type);
    if (from.slice(0, -2) !== to.slice(0, -2) || to < from) throw invalid("from", "to");
    const singleValues = call.form.flag("single_values");

    const steps = completedSteps(type, from, to, call.world.jobs.now);
    const hours = steps.reduce((sum, step) => sum + step.hours, 0);
    const byStep = (row: Address) =>
      Object.fromEntries(steps.map((step) => [step.label, usage(row, step.hours)]));
    const entries = requested(call)
      .filter(({ row }) => usage(row, hours).sum > 0)
      .map(({ key, row }) => [key, singleValues ? byStep(row) : usage(row, hours)]);
    return wrapped("traffic", {
      type,
      from,
      to,
      data: entries.length > 0 ? Object.fromEntries(entries) : [],
    });
  },
} satisfies Handlers;

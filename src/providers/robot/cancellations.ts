import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import type { JsonObject } from "../../core/result.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Operation } from "../../provider-api/operation.ts";
import { byIp, byNet, byServer, cancellationDate, text } from "./api/arguments.ts";
import { recordRead } from "./api/reads.ts";
import { getOne, idText, textOrNull, wrapped } from "./api/replies.ts";
import { defineEdit } from "./builders/edit.ts";
import { serverLabel, serverRef } from "./servers/record.ts";

interface CancelArgs extends JsonObject {
  cancellation_date: string;
  cancellation_reason?: string;
  reserve_location?: boolean;
}

interface Contract {
  name: "server" | "ip" | "subnet";
  noun: string;
  path: string;
  args: z.ZodType<JsonObject>;
  cancelArgs: z.ZodType<CancelArgs>;
  /** Only the argument that says which one is meant. */
  identify(args: JsonObject): JsonObject;
  label(args: JsonObject, serverName: string | null): string;
  loss: string;
}

const CONTRACTS: Contract[] = [
  {
    name: "server",
    noun: "a dedicated server",
    path: "/server/{server_number}/cancellation",
    args: byServer,
    cancelArgs: byServer.extend({
      cancellation_date: cancellationDate,
      cancellation_reason: text.optional(),
      reserve_location: z.boolean().optional().describe("required where a reservation is possible"),
    }),
    identify: ({ server_number }) => ({ server_number }),
    label: ({ server_number }, name) => serverLabel(String(server_number), name),
    loss: "the machine, its data and its addresses are lost",
  },
  {
    name: "ip",
    noun: "an additional IP",
    path: "/ip/{ip}/cancellation",
    args: byIp,
    cancelArgs: byIp.extend({ cancellation_date: cancellationDate }),
    identify: ({ ip }) => ({ ip }),
    label: ({ ip }) => `IP ${ip}`,
    loss: "the address is lost",
  },
  {
    name: "subnet",
    noun: "a subnet",
    path: "/subnet/{net}/cancellation",
    args: byNet,
    cancelArgs: byNet.extend({ cancellation_date: cancellationDate }),
    identify: ({ net }) => ({ net }),
    label: ({ net }) => `subnet ${net}`,
    loss: "all its addresses are lost",
  },
];

const cancellationReply = wrapped(
  "cancellation",
  z.object({
    server_number: idText,
    server_name: textOrNull,
    earliest_cancellation_date: textOrNull,
    cancelled: z.boolean(),
    cancellation_date: textOrNull,
    "cancellation-date": textOrNull,
    // Until it is cancelled, this is a list of suggestions.
    cancellation_reason: z.string().nullable().catch(null),
    reservation_possible: z.boolean().default(false),
    reserved: z.boolean().optional(),
    reservation: z.boolean().optional(),
  }),
);

/** Robot's reference spells two of the fields in two ways. */
async function readCancellation(context: Context, { path, identify }: Contract, args: JsonObject) {
  const reply = await getOne(context, path, identify(args), cancellationReply);
  const { "cancellation-date": hyphenated, reservation, ...rest } = reply;
  return {
    ...rest,
    cancellation_date: rest.cancellation_date ?? hyphenated,
    reserved: rest.reserved ?? reservation ?? false,
  };
}
type Cancellation = Awaited<ReturnType<typeof readCancellation>>;

function requireCancellable({ name }: Contract, now: Cancellation, args: CancelArgs): void {
  const { cancellation_date: date, reserve_location: reserve } = args;
  if (now.cancelled && (now.cancellation_date !== date || now.reserved !== (reserve ?? now.reserved))) {
    throw new Problem(
      "conflict",
      `It is cancelled already, for ${now.cancellation_date}. To change that, first call robot.withdraw_${name}_cancellation.`,
    );
  }
  const earliest = now.earliest_cancellation_date;
  if (date !== "now" && earliest && date < earliest)
    throw new Problem(
      "invalid_arguments",
      `Robot ends this contract no sooner than ${earliest}. Pass that date or a later one.`,
    );
  if (now.reservation_possible && reserve === undefined) {
    throw new Problem(
      "invalid_arguments",
      'This server\'s location can be reserved, so Robot needs "reserve_location" as true or false.',
    );
  }
  if (reserve && !now.reservation_possible)
    throw new Problem(
      "invalid_arguments",
      'This server\'s location cannot be reserved. Leave "reserve_location" out.',
    );
}

function cancel(contract: Contract): Operation {
  const { name, noun, path, identify, label, loss } = contract;
  return defineEdit({
    id: `robot.cancel_${name}`,
    summary: `Cancel the contract for ${noun}, on a date or at once`,
    keywords: "terminate delete give back notice stop paying",
    method: "POST",
    path,
    effect: "destructive",
    args: contract.cancelArgs,
    read: (context, args) => readCancellation(context, contract, args),
    picked: ["cancellation_date"],
    propose(before, args, context) {
      requireCancellable(contract, before, args);
      const { cancellation_date: date, reserve_location: reserve } = args;
      const atOnce = date === "now" || date <= new Date().toISOString().slice(0, 10);
      const when = date === "now" ? "now" : `on ${date}`;
      return {
        title: `cancel ${label(args, before.server_name)} ${when}${reserve ? " and reserve its location" : ""}`,
        target: serverRef(context, before.server_number),
        after: { cancelled: true, cancellation_date: date === "now" ? undefined : date, reserved: reserve },
        vanishes: atOnce,
        interrupts: atOnce,
        dangers: [`Ends the contract ${when}: ${loss}.`],
        losesData: true,
        price: reserve
          ? { items: [], unknown: ["Robot does not say whether a reservation is charged."] }
          : undefined,
        irreversible: atOnce ? "A cancellation that takes effect at once cannot be withdrawn." : undefined,
      };
    },
    restore: (_, args) => [{ operation: `robot.withdraw_${name}_cancellation`, args: identify(args) }],
  });
}

function withdraw(contract: Contract): Operation {
  const { name, noun, path, label } = contract;
  return defineEdit({
    id: `robot.withdraw_${name}_cancellation`,
    summary: `Withdraw the cancellation of ${noun}, and go on paying for it`,
    keywords: "revoke keep uncancel resume contract",
    method: "DELETE",
    path,
    effect: "write",
    billed: true,
    args: contract.args,
    read: (context, args) => readCancellation(context, contract, args),
    propose: (before, args, context) => ({
      title: `withdraw the cancellation of ${label(args, before.server_name)}`,
      target: serverRef(context, before.server_number),
      after: { cancelled: false, cancellation_date: null },
      dangers: ["Keeps a contract running that would have ended, and with it the bill."],
      // Today's list price need not be what an old or auctioned contract costs.
      price: {
        items: [],
        unknown: ["Robot does not tell what a running contract costs. See the last invoice."],
      },
    }),
    restore(before, args) {
      const terms = {
        cancellation_date: before.cancellation_date,
        ...(before.cancellation_reason && { cancellation_reason: before.cancellation_reason }),
        ...(before.reservation_possible && { reserve_location: before.reserved }),
      };
      return before.cancellation_date
        ? [{ operation: `robot.cancel_${name}`, args: { ...args, ...terms } }]
        : [];
    },
  });
}

export const cancellationOperations = CONTRACTS.flatMap((contract) => [
  recordRead({
    id: `robot.get_${contract.name}_cancellation`,
    summary: `Show whether ${contract.noun} is cancelled, and the earliest date for that`,
    keywords: "contract notice period end",
    path: contract.path,
    args: contract.args,
    wrapper: "cancellation",
  }),
  cancel(contract),
  withdraw(contract),
]);

import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import { callTo, type OperationArgs } from "../../provider-api/call.ts";
import type { Operation } from "../../provider-api/operation.ts";
import { byIp, byNet, byServer, cancellationDate, text } from "./api/arguments.ts";
import { recordRead } from "./api/reads.ts";
import { getOne, idText, textOrNull, wrapped } from "./api/replies.ts";
import { defineEdit } from "./builders/edit.ts";
import { serverLabel, serverRef } from "./servers/record.ts";

/** The arguments of a cancellation, except the one that identifies the contract. */
type Terms = Omit<OperationArgs["robot.cancel_server"], "server_number">;

type ContractName = "server" | "ip" | "subnet";
type AnyTarget = OperationArgs[`robot.get_${ContractName}_cancellation`];

/** Something that is rented and can be cancelled. `Target` is the argument that identifies it. */
interface Contract<Target, CancelArgs> {
  name: ContractName;
  noun: string;
  path: string;
  args: z.ZodType<Target>;
  cancelArgs: z.ZodType<CancelArgs>;
  /** Drops the terms from a call's arguments. */
  pickTarget(args: CancelArgs): NoInfer<Target>;
  label(args: Target, serverName: string | null): string;
  /** Says what a cancellation destroys. */
  loss: string;
}

const cancellation = z.object({
  server_number: idText,
  server_name: textOrNull,
  earliest_cancellation_date: textOrNull,
  cancelled: z.boolean(),
  cancellation_date: textOrNull,
  // Until the contract is cancelled, Robot returns a list of suggested reasons here.
  cancellation_reason: z.string().nullable().catch(null),
  reservation_possible: z.boolean().default(false),
  reserved: z.boolean(),
});
type Cancellation = z.output<typeof cancellation>;

/** Robot's documentation has two spellings for `cancellation_date` and for `reserved`. */
const cancellationReply = wrapped(
  "cancellation",
  cancellation.extend({
    "cancellation-date": textOrNull,
    reserved: z.boolean().optional(),
    reservation: z.boolean().optional(),
  }),
).transform(({ "cancellation-date": hyphenated, reservation, ...rest }) => ({
  ...rest,
  cancellation_date: rest.cancellation_date ?? hyphenated,
  reserved: rest.reserved ?? reservation ?? false,
}));

function requireCancellable(name: ContractName, current: Cancellation, args: Terms): void {
  const { cancellation_date: date, reserve_location: reserve } = args;
  if (
    current.cancelled &&
    (current.cancellation_date !== date || current.reserved !== (reserve ?? current.reserved))
  ) {
    throw new Problem(
      "conflict",
      `The contract is already cancelled, for ${current.cancellation_date}. To change that, first call robot.withdraw_${name}_cancellation.`,
    );
  }
  const earliest = current.earliest_cancellation_date;
  if (date !== "now" && earliest && date < earliest)
    throw new Problem(
      "invalid_arguments",
      `Robot ends this contract no sooner than ${earliest}. Pass that date or a later one.`,
    );
  if (current.reservation_possible && reserve === undefined) {
    throw new Problem(
      "invalid_arguments",
      'This server\'s location can be reserved, so Robot needs "reserve_location" as true or false.',
    );
  }
  if (reserve && !current.reservation_possible)
    throw new Problem(
      "invalid_arguments",
      'This server\'s location cannot be reserved. Leave "reserve_location" out.',
    );
}

function defineCancel<Target extends AnyTarget, Args extends Terms>(
  contract: Contract<Target, Args>,
): Operation {
  const { name, noun, path, pickTarget, label, loss } = contract;
  return defineEdit({
    id: `robot.cancel_${name}`,
    summary: `Cancel the contract for ${noun}, on a date or at once`,
    keywords: "terminate delete give back notice stop paying",
    method: "POST",
    path,
    effect: "destructive",
    args: contract.cancelArgs,
    noun: "contract",
    value: cancellation,
    read: (context, args) => getOne(context, path, pickTarget(args), cancellationReply),
    chosenByRobot: ["cancellation_date"],
    propose(before, args, context) {
      requireCancellable(name, before, args);
      const { cancellation_date: date, reserve_location: reserve } = args;
      const atOnce = date === "now" || date <= new Date().toISOString().slice(0, 10);
      const when = date === "now" ? "now" : `on ${date}`;
      return {
        title: `cancel ${label(pickTarget(args), before.server_name)} ${when}${reserve ? " and reserve its location" : ""}`,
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
    inverse: (_, args) => [callTo(`robot.withdraw_${name}_cancellation`, pickTarget(args))],
  });
}

function defineWithdraw<Target extends AnyTarget, Args extends Terms>(
  contract: Contract<Target, Args>,
): Operation {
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
    noun: "contract",
    value: cancellation,
    read: (context, args) => getOne(context, path, args, cancellationReply),
    propose: (before, args, context) => ({
      title: `withdraw the cancellation of ${label(args, before.server_name)}`,
      target: serverRef(context, before.server_number),
      after: { cancelled: false, cancellation_date: null },
      dangers: ["Keeps a contract running that would have ended, and with it the bill."],
      // An old or auctioned contract may not cost today's list price.
      price: {
        items: [],
        unknown: ["Robot does not report what a running contract costs. See the last invoice."],
      },
    }),
    inverse({ cancellation_date, cancellation_reason, reservation_possible, reserved }, args) {
      if (!cancellation_date) return [];
      const terms: Terms = { cancellation_date };
      if (cancellation_reason) terms.cancellation_reason = cancellation_reason;
      if (reservation_possible) terms.reserve_location = reserved;
      return [callTo(`robot.cancel_${name}`, { ...args, ...terms })];
    },
  });
}

function defineContract<Target extends AnyTarget, Args extends Terms>(
  contract: Contract<Target, Args>,
): Operation[] {
  const read = recordRead({
    id: `robot.get_${contract.name}_cancellation`,
    summary: `Show whether ${contract.noun} is cancelled, and the earliest date for that`,
    keywords: "contract notice period end",
    path: contract.path,
    args: contract.args,
    wrapper: "cancellation",
  });
  return [read, defineCancel(contract), defineWithdraw(contract)];
}

export const cancellationOperations = [
  ...defineContract({
    name: "server",
    noun: "a dedicated server",
    path: "/server/{server_number}/cancellation",
    args: byServer,
    cancelArgs: byServer.extend({
      cancellation_date: cancellationDate,
      cancellation_reason: text.optional(),
      reserve_location: z.boolean().optional().describe("required where a reservation is possible"),
    }),
    pickTarget: ({ server_number }) => ({ server_number }),
    label: ({ server_number }, name) => serverLabel(server_number, name),
    loss: "the machine, its data and its addresses are lost",
  }),
  ...defineContract({
    name: "ip",
    noun: "an additional IP",
    path: "/ip/{ip}/cancellation",
    args: byIp,
    cancelArgs: byIp.extend({ cancellation_date: cancellationDate }),
    pickTarget: ({ ip }) => ({ ip }),
    label: ({ ip }) => `IP ${ip}`,
    loss: "the address is lost",
  }),
  ...defineContract({
    name: "subnet",
    noun: "a subnet",
    path: "/subnet/{net}/cancellation",
    args: byNet,
    cancelArgs: byNet.extend({ cancellation_date: cancellationDate }),
    pickTarget: ({ net }) => ({ net }),
    label: ({ net }) => `subnet ${net}`,
    loss: "all its addresses are lost",
  }),
];

import * as z from "zod";
import { hasReason, Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Operation } from "../../../provider-api/operation.ts";
import type { Check } from "../../../provider-api/write.ts";
import { address, authorizedKeys, numericId, serverNumber, text } from "../api/arguments.ts";
import { idText, textOrNull, wrapped } from "../api/replies.ts";
import { defineCreate } from "../builders/create.ts";
import { readServerLabel, serverRef } from "../servers/record.ts";
import { type Offer, priceOf, readAddonOffer, readAuctionOffer, readStandardOffer } from "./prices.ts";

/** Delivery takes minutes to days. */
const ORDER_POLL_MS = 60_000;

const transaction = wrapped(
  "transaction",
  z.object({
    id: z.string(),
    status: z.string(),
    server_number: idText.nullish(),
    server_ip: textOrNull,
    product: z.object({ id: idText, location: z.string().nullish().catch(null) }),
    resources: z.array(z.unknown()).optional(),
  }),
);
type Transaction = z.infer<typeof transaction>;

type OrderArgs = {
  product_id: string | number;
  server_number?: string;
  location?: string;
  addon?: string[];
  comment?: string;
  test?: boolean;
};

interface OrderDefinition<Args> {
  id: string;
  summary: string;
  keywords: string;
  path: string;
  args: z.ZodType<Args>;
  offer(context: Context, args: Args): Promise<Offer>;
}

const test = z.boolean().optional().describe("only have Robot check the order; without it the order is real");

const serverOptions = {
  authorized_key: authorizedKeys,
  password: text.meta({ secret: true, mixed: true }).optional(),
  dist: text.optional(),
  lang: text.optional(),
  addon: z.array(text).optional().describe("without primary_ipv4 the server has only IPv6"),
  comment: text.optional().describe("has staff handle the order, which is slower"),
  test,
};

function hasOneLogin({
  authorized_key,
  password,
}: {
  authorized_key?: string[];
  password?: string;
}): boolean {
  return Boolean(authorized_key?.length) !== Boolean(password);
}
const ONE_LOGIN = 'Pass either "authorized_key" or "password"';

function matches({ product, server_number }: Transaction, args: OrderArgs): boolean {
  const inPlace = !args.location || !product.location || product.location === args.location;
  const forServer = !args.server_number || server_number === args.server_number;
  return product.id === String(args.product_id) && inPlace && forServer;
}

function listWarnings({ server_number, addon, comment }: OrderArgs, earlier: string[]): string[] {
  const warnings = [
    earlier.length > 0 &&
      `The same product was ordered in the last 30 days (${earlier.join(", ")}). This call orders another.`,
    !server_number &&
      !addon?.includes("primary_ipv4") &&
      "Without the addon primary_ipv4, the server has only IPv6.",
    Boolean(comment) && "With a comment, the order waits for Hetzner's staff.",
  ];
  return warnings.filter((warning) => warning !== false);
}

async function describeOrder(context: Context, args: OrderArgs, offer: Offer): Promise<string> {
  const { product_id, server_number, location, addon } = args;
  const parts = [
    `${offer.name} (${product_id})`,
    location && `in ${location}`,
    addon?.length && `with ${addon.join(", ")}`,
    server_number && `for ${await readServerLabel(context, server_number)}`,
  ];
  return parts.filter(Boolean).join(" ");
}

function judgeTest(isAcknowledged: boolean): Check<never> {
  return isAcknowledged
    ? { status: "confirmed", message: "Robot accepted the test order, and no real order was placed." }
    : {
        status: "unavailable",
        message:
          "No real order was placed. Robot keeps no record of a test order, so it is not known whether the test passed.",
      };
}

function judgeOrder(context: Context, order: Transaction, args: OrderArgs): Check<never> {
  const { id, status, server_number, server_ip, resources } = order;
  const shown = {
    data: { order: id, server_ip: server_ip ?? undefined, resources },
    target: server_number ? serverRef(context, server_number) : undefined,
  };
  if (args.test) {
    if (status === "cancelled") return judgeTest(true);
    const message = `Robot lists the order ${id} as "${status}", though this was a test. Check it in the Robot panel.`;
    return { ...shown, status: "mismatch", message };
  }
  if (status === "ready") return { ...shown, status: "confirmed", message: `Order ${id} is delivered.` };
  if (status === "cancelled")
    return {
      ...shown,
      status: "failed",
      message: `Order ${id} was cancelled. Hetzner's support can say why.`,
    };
  return {
    ...shown,
    status: "pending",
    message: `Order ${id} is placed and not delivered yet. Do not repeat it.`,
  };
}

/** Robot does not document how it refuses an account for which ordering is off. */
function explainRefusal(error: unknown): never {
  if (!hasReason(error, "permission_denied")) throw error;
  throw new Problem(error.reason, `${error.message} Ordering must be switched on in the Robot panel.`);
}

function defineOrder<Args extends OrderArgs>({
  offer: readOffer,
  ...info
}: OrderDefinition<Args>): Operation {
  const operation = defineCreate<Args, Transaction>({
    ...info,
    method: "POST",
    effect: "write",
    billed: true,
    maxPollMs: ORDER_POLL_MS,
    noun: "order",
    row: transaction,
    idOf: ({ id }) => id,
    matches,

    async propose(args, orders, context) {
      const offer = await readOffer(context, args);
      const what = await describeOrder(context, args, offer);
      const earlier = orders
        .filter((order) => order.status !== "cancelled" && matches(order, args))
        .map(({ id }) => id);
      const shown = {
        target: args.server_number && serverRef(context, args.server_number),
        diff: Object.entries(args).map(([field, after]) => ({ field, after, secret: field === "password" })),
        warnings: listWarnings(args, earlier),
      };
      if (args.test) return { ...shown, title: `test an order of ${what}`, price: { items: [] } };

      const price = await priceOf(context, offer);
      if (!price.currency) shown.warnings.push("Robot did not name the account's currency.");
      return {
        ...shown,
        title: `order ${what}`,
        price,
        // If two plans order the same product, running one makes the other stale.
        basis: earlier.toSorted(),
        dangers: ["Places a binding order, which is billed until it is cancelled."],
        irreversible: "An order cannot be withdrawn. Cancel the server or addon once it is delivered.",
      };
    },

    judge: async (order, args, context) => judgeOrder(context, order, args),
    judgeMissing: (args, isAcknowledged) => (args.test ? judgeTest(isAcknowledged) : undefined),
  });
  return { ...operation, prepare: (context, args) => operation.prepare(context, args).catch(explainRefusal) };
}

export const orderOperations = [
  defineOrder({
    id: "robot.order_server",
    summary: "Order a new dedicated server",
    keywords: "buy rent create provision bare metal",
    path: "/order/server/transaction",
    args: z
      .strictObject({ product_id: text, location: text.optional(), ...serverOptions })
      .refine(hasOneLogin, ONE_LOGIN),
    offer: readStandardOffer,
  }),
  defineOrder({
    id: "robot.order_market_server",
    summary: "Order a used dedicated server from the auction",
    keywords: "buy rent serverbörse cheap bare metal",
    path: "/order/server_market/transaction",
    args: z.strictObject({ product_id: numericId, ...serverOptions }).refine(hasOneLogin, ONE_LOGIN),
    offer: readAuctionOffer,
  }),
  defineOrder({
    id: "robot.order_addon",
    summary: "Order an additional IP, subnet or failover IP for a dedicated server",
    keywords: "buy add extra address ipv4 ipv6",
    path: "/order/server_addon/transaction",
    args: z.strictObject({
      server_number: serverNumber,
      product_id: text,
      reason: text.optional().describe("what it is for; required for IPv4"),
      gateway: address.optional().describe("where an IPv4 subnet is routed"),
      test,
    }),
    offer: readAddonOffer,
  }),
];

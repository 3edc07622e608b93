import * as z from "zod";
import { defineRead, type Operation } from "../../../provider-api/operation.ts";
import { byId, byServer, noArgs, text } from "../api/arguments.ts";
import { listRead, recordRead } from "../api/reads.ts";
import { readCurrency } from "./prices.ts";

const PRICES = "price cost offers catalogue buy rent";
const byTextId = z.strictObject({ id: text });
// Positive, because clients fill in 0 for what they leave out, and a maximum of 0 would hide every product.
const monthlyLimit = z.number().min(0.01).optional();
const setupLimit = z.number().min(0).optional();

function transactionReads(shop: string, name: string, what: string): Operation[] {
  const path = `/order/${shop}/transaction`;
  const shared = { keywords: "transaction purchase delivery status history", wrapper: "transaction" };
  return [
    listRead({
      ...shared,
      id: `robot.list_${name}_orders`,
      summary: `List the last 30 days' orders of ${what}`,
      path,
      args: noArgs,
    }),
    recordRead({
      ...shared,
      id: `robot.get_${name}_order`,
      summary: `Show how far one order of ${what} has come`,
      path: `${path}/{id}`,
      args: byTextId,
    }),
  ];
}

export const orderReads = [
  listRead({
    id: "robot.list_server_products",
    summary: "List the dedicated servers that can be ordered, with prices by location",
    keywords: PRICES,
    path: "/order/server/product",
    args: z.strictObject({
      min_price: monthlyLimit,
      max_price: monthlyLimit,
      min_price_setup: setupLimit,
      max_price_setup: setupLimit,
      location: text.optional().describe("such as FSN1"),
    }),
    wrapper: "product",
  }),
  recordRead({
    id: "robot.get_server_product",
    summary: "Get the hardware, prices, systems and addons of a dedicated server model",
    keywords: PRICES,
    path: "/order/server/product/{id}",
    args: byTextId,
    wrapper: "product",
  }),
  listRead({
    id: "robot.list_market_products",
    summary: "List the used dedicated servers in the auction, with prices",
    keywords: `serverbörse cheap ${PRICES}`,
    path: "/order/server_market/product",
    args: noArgs,
    wrapper: "product",
  }),
  recordRead({
    id: "robot.get_market_product",
    summary: "Get the hardware and present price of one auction server",
    keywords: `serverbörse used ${PRICES}`,
    path: "/order/server_market/product/{id}",
    args: byId,
    wrapper: "product",
  }),
  listRead({
    id: "robot.list_addon_products",
    summary: "List the IPs and subnets that can be ordered for a dedicated server, with prices",
    keywords: `additional failover ${PRICES}`,
    path: "/order/server_addon/{server_number}/product",
    args: byServer,
    wrapper: "product",
  }),
  defineRead({
    id: "robot.get_currency",
    summary: "Get the currency in which Robot states this account's prices",
    keywords: "euro dollar billing",
    method: "GET",
    path: "/order/currency",
    args: noArgs,
    run: async (context) => ({ currency: await readCurrency(context) }),
  }),
  ...transactionReads("server", "server", "new dedicated servers"),
  ...transactionReads("server_market", "market", "auction servers"),
  ...transactionReads("server_addon", "addon", "server addons"),
];

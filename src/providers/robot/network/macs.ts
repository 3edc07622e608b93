import { isIPv4 } from "node:net";
import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead } from "../../../provider-api/operation.ts";
import { byIp, byNet, text } from "../api/arguments.ts";
import { recordRead } from "../api/reads.ts";
import { getOne, idText, textOrNull, unlessCode, wrapped } from "../api/replies.ts";
import { defineEdit } from "../builders/edit.ts";
import { serverRef } from "../servers/record.ts";

const IP_PATH = "/ip/{ip}/mac";
const SUBNET_PATH = "/subnet/{net}/mac";
const KEYWORDS = "virtual machine vm bridge hardware address";
const REROUTES = "Traffic goes to another MAC address, so whatever answers on the present one is cut off.";

const lowerCase = z.string().toLowerCase();

/** What a change of MAC address does to the server that holds the IP or subnet. */
async function rerouting(context: Context, address: { ip: string } | { net: string }) {
  const [kind, path] = "ip" in address ? ["ip", "/ip/{ip}"] : ["subnet", "/subnet/{net}"];
  const { server_number } = await getOne(
    context,
    path,
    address,
    wrapped(kind, z.object({ server_number: idText })),
  );
  return { target: serverRef(context, server_number), interrupts: true, dangers: [REROUTES] };
}

async function readIpMac(context: Context, { ip }: { ip: string }) {
  const shape = wrapped("mac", z.object({ mac: textOrNull }));
  const mac = (await unlessCode("MAC_NOT_FOUND", getOne(context, IP_PATH, { ip }, shape)))?.mac ?? null;
  return { mac, separate_mac: mac !== null };
}

function readSubnetMac(context: Context, { net }: { net: string }) {
  const shape = z.object({ mac: lowerCase.nullable(), possible_mac: z.record(z.string(), lowerCase) });
  return getOne(context, SUBNET_PATH, { net }, wrapped("mac", shape));
}

function restoreSubnetMac({ mac }: { mac: string | null }, { net }: { net: string }): Call[] {
  return mac ? [{ operation: "robot.set_subnet_mac", args: { net, mac } }] : [];
}

async function mainMac(context: Context, net: string, possible: Record<string, string>): Promise<string> {
  const shape = wrapped("subnet", z.object({ server_ip: textOrNull }));
  const { server_ip } = await getOne(context, "/subnet/{net}", { net }, shape);
  const mac = possible[server_ip ?? Object.keys(possible).find((ip) => !isIPv4(ip)) ?? ""];
  if (mac) return mac;
  throw new Problem(
    "unsupported",
    "Robot does not show which MAC address is the server's own. Choose one with robot.set_subnet_mac.",
  );
}

export const macOperations = [
  defineRead({
    id: "robot.get_ip_mac",
    summary: "Get the separate MAC address of an additional IP, or null if it has none",
    keywords: KEYWORDS,
    method: "GET",
    path: IP_PATH,
    args: byIp,
    run: async (context, { ip }) => ({ ip, mac: (await readIpMac(context, { ip })).mac }),
  }),
  defineEdit({
    id: "robot.create_ip_mac",
    summary: "Generate a separate MAC address for an additional IP",
    keywords: KEYWORDS,
    method: "PUT",
    path: IP_PATH,
    effect: "destructive",
    args: byIp,
    read: readIpMac,
    picked: ["mac"],
    propose: async (_, { ip }, context) => ({
      title: `give ${ip} a separate MAC address`,
      after: { separate_mac: true },
      ...(await rerouting(context, { ip })),
    }),
    restore: (_, args) => [{ operation: "robot.delete_ip_mac", args }],
  }),
  defineEdit({
    id: "robot.delete_ip_mac",
    summary: "Remove the separate MAC address of an additional IP",
    keywords: KEYWORDS,
    method: "DELETE",
    path: IP_PATH,
    effect: "destructive",
    args: byIp,
    read: readIpMac,
    propose: async (_, { ip }, context) => ({
      title: `remove the separate MAC address of ${ip}`,
      after: { mac: null },
      ...(await rerouting(context, { ip })),
      irreversible: "Robot picks MAC addresses itself, so this one cannot be had again.",
    }),
  }),
  recordRead({
    id: "robot.get_subnet_mac",
    summary: "Show which MAC address an IPv6 subnet is routed to, and the choices",
    keywords: KEYWORDS,
    path: SUBNET_PATH,
    args: byNet,
    wrapper: "mac",
  }),
  defineEdit({
    id: "robot.set_subnet_mac",
    summary: "Route an IPv6 subnet to another of its server's MAC addresses",
    keywords: KEYWORDS,
    method: "PUT",
    path: SUBNET_PATH,
    effect: "destructive",
    args: byNet.extend({ mac: text }),
    read: readSubnetMac,
    async propose({ possible_mac }, args, context) {
      const mac = args.mac.toLowerCase();
      const choices = Object.values(possible_mac);
      if (!choices.includes(mac))
        throw new Problem("invalid_arguments", `"mac" must be one of: ${choices.join(", ")}.`);
      return {
        title: `route subnet ${args.net} to ${mac}`,
        after: { mac },
        form: { mac },
        ...(await rerouting(context, { net: args.net })),
      };
    },
    restore: restoreSubnetMac,
  }),
  defineEdit({
    id: "robot.reset_subnet_mac",
    summary: "Route an IPv6 subnet back to its server's own MAC address",
    keywords: `default delete ${KEYWORDS}`,
    method: "DELETE",
    path: SUBNET_PATH,
    effect: "destructive",
    args: byNet,
    read: readSubnetMac,
    propose: async ({ possible_mac }, { net }, context) => ({
      title: `route subnet ${net} to its server's own MAC address`,
      after: { mac: await mainMac(context, net, possible_mac) },
      ...(await rerouting(context, { net })),
    }),
    restore: restoreSubnetMac,
  }),
];

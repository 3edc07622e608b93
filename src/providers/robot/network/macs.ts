import { isIPv4 } from "node:net";
import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { type Call, callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead } from "../../../provider-api/operation.ts";
import { byIp, byNet, text } from "../api/arguments.ts";
import { recordRead } from "../api/reads.ts";
import { getOne, idText, textOrNull, undefinedOnCode, wrapped } from "../api/replies.ts";
import { defineEdit } from "../builders/edit.ts";
import { serverRef } from "../servers/record.ts";

const IP_PATH = "/ip/{ip}/mac";
const SUBNET_PATH = "/subnet/{net}/mac";
const KEYWORDS = "virtual machine vm bridge hardware address";
const REROUTE_DANGER =
  "Traffic goes to another MAC address, so whatever answers on the present one is cut off.";

const lowerCase = z.string().toLowerCase();
const ipMacValue = z.object({ mac: textOrNull, separate_mac: z.boolean() });
const subnetMacValue = z.object({ mac: lowerCase.nullable(), possible_mac: z.record(z.string(), lowerCase) });

/** Assesses a change of MAC address for the server that has the IP or subnet. */
async function assessReroute(context: Context, address: { ip: string } | { net: string }) {
  const [kind, path] = "ip" in address ? ["ip", "/ip/{ip}"] : ["subnet", "/subnet/{net}"];
  const { server_number } = await getOne(
    context,
    path,
    address,
    wrapped(kind, z.object({ server_number: idText })),
  );
  return { target: serverRef(context, server_number), interrupts: true, dangers: [REROUTE_DANGER] };
}

async function readIpMac(context: Context, { ip }: { ip: string }) {
  const shape = wrapped("mac", z.object({ mac: textOrNull }));
  const mac = (await undefinedOnCode("MAC_NOT_FOUND", getOne(context, IP_PATH, { ip }, shape)))?.mac ?? null;
  return { mac, separate_mac: mac !== null };
}

function readSubnetMac(context: Context, { net }: { net: string }) {
  return getOne(context, SUBNET_PATH, { net }, wrapped("mac", subnetMacValue));
}

const ipMac = { noun: "IP", value: ipMacValue, read: readIpMac };
const subnetMac = { noun: "subnet", value: subnetMacValue, read: readSubnetMac };

function restoreSubnetMac({ mac }: { mac: string | null }, { net }: { net: string }): Call[] {
  return mac ? [callTo("robot.set_subnet_mac", { net, mac })] : [];
}

async function findMainMac(context: Context, net: string, possible: Record<string, string>): Promise<string> {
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
    ...ipMac,
    chosenByRobot: ["mac"],
    propose: async (_, { ip }, context) => ({
      title: `give ${ip} a separate MAC address`,
      after: { separate_mac: true },
      ...(await assessReroute(context, { ip })),
    }),
    inverse: (_, args) => [callTo("robot.delete_ip_mac", args)],
  }),
  defineEdit({
    id: "robot.delete_ip_mac",
    summary: "Remove the separate MAC address of an additional IP",
    keywords: KEYWORDS,
    method: "DELETE",
    path: IP_PATH,
    effect: "destructive",
    args: byIp,
    ...ipMac,
    propose: async (_, { ip }, context) => ({
      title: `remove the separate MAC address of ${ip}`,
      after: { mac: null },
      ...(await assessReroute(context, { ip })),
      irreversible: "Robot chooses MAC addresses itself, so this one cannot be restored.",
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
    ...subnetMac,
    async propose({ possible_mac }, args, context) {
      const mac = args.mac.toLowerCase();
      const choices = Object.values(possible_mac);
      if (!choices.includes(mac))
        throw new Problem("invalid_arguments", `"mac" must be one of: ${choices.join(", ")}.`);
      return {
        title: `route subnet ${args.net} to ${mac}`,
        after: { mac },
        form: { mac },
        ...(await assessReroute(context, { net: args.net })),
      };
    },
    inverse: restoreSubnetMac,
  }),
  defineEdit({
    id: "robot.reset_subnet_mac",
    summary: "Route an IPv6 subnet back to its server's own MAC address",
    keywords: `default delete ${KEYWORDS}`,
    method: "DELETE",
    path: SUBNET_PATH,
    effect: "destructive",
    args: byNet,
    ...subnetMac,
    propose: async ({ possible_mac }, { net }, context) => ({
      title: `route subnet ${net} to its server's own MAC address`,
      after: { mac: await findMainMac(context, net, possible_mac) },
      ...(await assessReroute(context, { net })),
    }),
    inverse: restoreSubnetMac,
  }),
];

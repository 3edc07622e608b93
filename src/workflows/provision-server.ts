import * as z from "zod";
import { resolveWithin } from "../engine/resolve/targets.ts";
import type { ConnectionHandle } from "../engine/runtime/connection-handle.ts";
import type { StepRequest } from "../engine/steps/types.ts";
import { callTo } from "../provider-api/call.ts";
import type { Resource } from "../provider-api/resource.ts";
import type { OutputRef } from "../provider-api/sequence.ts";
import { requireSshForCoolify, settingsOfServer } from "./new-server.ts";
import { connectionFor, defineWorkflow, LATER } from "./operation.ts";
import { generateSshKey } from "./ssh-key.ts";

const EVERYONE = ["0.0.0.0/0", "::/0"];
const name = z.string().min(1);

export const provisionServer = defineWorkflow({
  id: "stack.provision_server",
  summary: "Order a Hetzner server with a new SSH key and firewall, and make it a validated Coolify server",
  keywords: "workflow create new add register set up node worker scale out same like another",
  method: "POST",
  path: "/servers",
  billed: true,
  needs: ["hetzner", "coolify"],
  args: z.strictObject({
    name: z.hostname().max(63),
    like: name.optional().describe("A server whose type, location, image and firewalls are the defaults"),
    server_type: name.optional().describe("hetzner.get_pricing lists them"),
    location: name.optional().describe("Such as fsn1"),
    image: name.optional().describe("By default ubuntu-24.04"),
    firewalls: z.array(name).optional().describe("Existing ones, in place of a new one"),
    ssh_keys: z.array(name).optional().describe("Stored keys that may log in besides Coolify's"),
    ssh_from: z
      .array(z.union([z.cidrv4(), z.cidrv6()]))
      .min(1)
      .optional()
      .describe("Networks that may reach SSH, Coolify's among them. By default all"),
    labels: z.record(z.string(), z.string()).optional(),
    hetzner: name.optional().describe("The connection, if there are several"),
    coolify: name.optional().describe("The connection, if there are several"),
  }),

  async buildIntent(scope, args) {
    const { name, labels, ssh_from } = args;
    const cloud = await connectionFor(scope, "hetzner.create_server", args.hetzner);
    const platform = await connectionFor(scope, "coolify.create_server", args.coolify);
    const { server_type, location, image, firewalls } = await settingsOfServer(scope, cloud, args);
    if (firewalls.length > 0 || ssh_from) await requireSshForCoolify(scope, platform, firewalls, ssh_from);
    const keys = { handle: cloud, kind: cloud.kind("ssh_key") };
    const otherKeys = await Promise.all(
      (args.ssh_keys ?? []).map((key) => resolveWithin(scope, keys, key, true)),
    );
    const { privateKey, publicKey } = generateSshKey();
    const own = firewallSteps(cloud, name, firewalls, ssh_from);

    const steps: StepRequest[] = [
      {
        name: "private key",
        handle: platform,
        ...callTo("coolify.create_private_key", { name, private_key: privateKey }),
      },
      {
        name: "public key",
        handle: cloud,
        ...callTo("hetzner.create_ssh_key", { name: `coolify-${name}`, public_key: publicKey }),
      },
      ...own,
      {
        name: "server",
        handle: cloud,
        ...callTo("hetzner.create_server", {
          ...{ name, server_type, location, image, labels },
          ssh_keys: [LATER, ...otherKeys.map(({ id }) => id)],
          firewalls: [...own.map(() => LATER), ...firewalls.map(({ id }) => id)],
        }),
        takes: [
          { from: "public key", into: ["ssh_keys", 0] },
          ...own.map((): OutputRef => ({ from: "firewall", into: ["firewalls", 0] })),
        ],
      },
      {
        name: "registration",
        handle: platform,
        ...callTo("coolify.create_server", { name, ip: LATER, private_key_uuid: LATER }),
        takes: [
          { from: "server", data: "ip", into: ["ip"] },
          { from: "private key", data: "uuid", into: ["private_key_uuid"] },
        ],
        sole: { kind: "coolify_server", name },
        foreseen: { title: `connect server "${name}" to Coolify` },
        undoneQuietly: true,
      },
      {
        handle: platform,
        ...callTo("coolify.validate_server", { uuid: LATER, install: true }),
        takes: [{ from: "registration", into: ["uuid"] }],
        foreseen: {
          title: `validate server "${name}" with install`,
          dangers: ["Coolify logs in to the new server as root, and installs Docker."],
          coversDangers: true,
        },
        within: true,
      },
    ];
    return {
      title: `provision server ${name} (${server_type}, ${image}, ${location}) on ${cloud.name} for ${platform.name}`,
      steps,
      warnings:
        firewalls.length > 0
          ? [
              `It is behind ${firewalls.map((each) => each.name).join(" and ")}, whose rules stay as they are.`,
            ]
          : [],
    };
  },
});

/** Next to existing firewalls, a server only gets one of its own for `ssh_from`. */
function firewallSteps(
  handle: ConnectionHandle,
  name: string,
  existing: Resource[],
  sshFrom: string[] | undefined,
): StepRequest[] {
  if (existing.length > 0 && !sshFrom) return [];
  const open = (port: string, source_ips = EVERYONE) => ({
    direction: "in" as const,
    protocol: "tcp" as const,
    port,
    source_ips,
  });
  const rules = [open("22", sshFrom), ...(existing.length > 0 ? [] : [open("80"), open("443")])];
  return [
    {
      name: "firewall",
      handle,
      ...callTo("hetzner.create_firewall", { name, rules }),
      dangers: sshFrom ? [] : ["Opens SSH to everyone, by key only. ssh_from narrows that."],
      builtOn: "used",
    },
  ];
}

import * as z from "zod";
import { resolveWithin } from "../engine/resolve/targets.ts";
import type { StepRequest } from "../engine/steps/types.ts";
import { callTo } from "../provider-api/call.ts";
import { connectionFor, defineWorkflow, LATER } from "./operation.ts";
import { generateSshKey } from "./ssh-key.ts";

const EVERYONE = ["0.0.0.0/0", "::/0"];
const name = z.string().min(1);

export const provisionServer = defineWorkflow({
  id: "stack.provision_server",
  summary: "Order a Hetzner server with a new SSH key and firewall, and make it a validated Coolify server",
  keywords: "workflow create new add register set up node worker scale out",
  method: "POST",
  path: "/servers",
  billed: true,
  needs: ["hetzner", "coolify"],
  args: z.strictObject({
    name: z.hostname().max(63),
    server_type: name.describe("hetzner.get_pricing lists them"),
    location: name.describe("Such as fsn1"),
    image: name.optional().describe("By default ubuntu-24.04"),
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
    const { name, server_type, location, image = "ubuntu-24.04", labels, ssh_from = EVERYONE } = args;
    const cloud = await connectionFor(scope, "hetzner.create_server", args.hetzner);
    const platform = await connectionFor(scope, "coolify.create_server", args.coolify);
    const keys = { handle: cloud, kind: cloud.kind("ssh_key") };
    const otherKeys = await Promise.all(
      (args.ssh_keys ?? []).map((key) => resolveWithin(scope, keys, key, true)),
    );
    const { privateKey, publicKey } = generateSshKey();
    const open = (port: string, source_ips: string[]) => ({
      direction: "in" as const,
      protocol: "tcp" as const,
      port,
      source_ips,
    });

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
      {
        name: "firewall",
        handle: cloud,
        ...callTo("hetzner.create_firewall", {
          name,
          rules: [open("22", ssh_from), open("80", EVERYONE), open("443", EVERYONE)],
        }),
        dangers: args.ssh_from ? [] : ["Opens SSH to everyone, by key only. ssh_from narrows that."],
        builtOn: "used",
      },
      {
        name: "server",
        handle: cloud,
        ...callTo("hetzner.create_server", {
          ...{ name, server_type, location, image, labels },
          ssh_keys: [LATER, ...otherKeys.map(({ id }) => id)],
          firewalls: [LATER],
        }),
        takes: [
          { from: "public key", into: ["ssh_keys", 0] },
          { from: "firewall", into: ["firewalls", 0] },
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
    };
  },
});

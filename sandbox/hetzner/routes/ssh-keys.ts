import { deleteRoute, type Kind, readRoutes, uniqueName, updateRoute } from "../http/collection.ts";
import { post, type Route } from "../http/route.ts";
import { addSshKey, fingerprintOf } from "../model/builders.ts";
import { duplicate } from "../model/errors.ts";
import type { SshKey } from "../model/rows.ts";

export const PUBLIC_KEY = /^(ssh-(rsa|ed25519)|ecdsa-sha2-\S+|sk-\S+) [A-Za-z0-9+/]{16,}=*( .*)?\s*$/;

const sshKeys: Kind<SshKey> = {
  path: "/ssh_keys",
  key: "ssh_key",
  filters: ["fingerprint"],
  sort: ["id", "name"],
  rows: ({ project }) => project.ssh_keys,
  render: (_, key) => key,
};

export const sshKeyRoutes: Route[] = [
  ...readRoutes(sshKeys),
  updateRoute(sshKeys),
  deleteRoute(sshKeys),
  post("/ssh_keys", (call) => {
    const { body, project } = call;
    const name = uniqueName(call, project.ssh_keys);
    const public_key = body.matching("public_key", PUBLIC_KEY, "must be an OpenSSH public key").trim();
    if (project.ssh_keys.some((key) => key.fingerprint === fingerprintOf(public_key)))
      throw duplicate("public_key");
    return { ssh_key: addSshKey(call, { name, public_key, labels: body.labels() }) };
  }),
];

import { identity, type World } from "./world.ts";

export const PROVIDER_NAMES = { hetzner: "Hetzner", digitalocean: "DigitalOcean", vultr: "Vultr" };
export type Provider = keyof typeof PROVIDER_NAMES;
export const PROVIDERS = Object.keys(PROVIDER_NAMES) as Provider[];

type Owned = ReturnType<typeof identity> & { name: string; team_id: number };

export interface CloudToken extends Owned {
  provider: Provider;
  token: string;
  sim: {
    /** How the provider treats the token. `fails_after_purchase` is a 500 although the machine was bought. */
    behaviour: "works" | "rejected" | "rate_limited" | "fails_after_purchase";
  };
}

export interface CloudInitScript extends Owned {
  script: string;
}

/** A machine at a provider. Nothing in Coolify ever ends its bill. */
export interface Purchase {
  provider: Provider;
  id: number | string;
  name: string;
  ip: string;
  /** The request, as Coolify understood it. */
  order: Record<string, unknown>;
}

export function addCloudToken(world: World, init: Partial<CloudToken>): CloudToken {
  const token: CloudToken = {
    ...identity(world, "cloud_tokens"),
    name: init.provider ?? "hetzner",
    provider: "hetzner",
    token: world.random.secret(64),
    team_id: 0,
    sim: { behaviour: "works" },
    ...init,
  };
  world.state.cloudTokens.push(token);
  return token;
}

export function addCloudInitScript(world: World, init: Partial<CloudInitScript>): CloudInitScript {
  const script = {
    ...identity(world, "cloud_init_scripts"),
    name: "base",
    script: "#cloud-config\npackage_update: true",
    team_id: 0,
    ...init,
  };
  world.state.cloudInitScripts.push(script);
  return script;
}

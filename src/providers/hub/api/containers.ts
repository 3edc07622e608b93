import { lookup } from "node:dns/promises";
import { networkInterfaces } from "node:os";
import type { ContainerHost } from "../../../provider-api/container-host.ts";
import { type ContainerLabels, composeProjectLabels } from "../../../provider-api/container-labels.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { ContainerQuery } from "../../../provider-kit/containers/read.ts";

/** An app's compose project is `<name>_<store>`, so the same app has the same labels on every Hub. */
export function containerLabelsOf(appUrn: string): ContainerLabels {
  return { ...composeProjectLabels(appUrn.replace(":", "_")), repeats: true };
}

export function containerQueryOf({ connection }: Context, appUrn: string): ContainerQuery {
  const { hostname } = new URL(connection.url);
  return { labels: containerLabelsOf(appUrn), acceptsHost: (host) => runsHub(host, hostname) };
}

/** Whether a Docker connection leads to the machine that answers at the Hub's host name. */
async function runsHub(host: ContainerHost, hubHostname: string): Promise<boolean> {
  if (host.hostname === hubHostname) return true;
  const [ofHub, ofHost] = await Promise.all([
    resolve(hubHostname),
    host.hostname ? resolve(host.hostname) : listOwnAddresses(),
  ]);
  if (ofHub.some((address) => ofHost.includes(address))) return true;
  // As one of a Hub's apps, Stackhand reaches the Hub by its container's name.
  return !host.hostname && (await host.inspect(hubHostname)) !== undefined;
}

/** Empty for a name that only ssh knows, such as an alias in its config. */
async function resolve(hostname: string): Promise<string[]> {
  const found = await lookup(hostname.replace(/^\[|\]$/g, ""), { all: true }).catch(() => []);
  return found.map(({ address }) => address);
}

function listOwnAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((each = []) => each.map(({ address }) => address));
}

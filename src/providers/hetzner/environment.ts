import type { Environment, EnvironmentConnection } from "../../config/types.ts";
import { namedVariables } from "../../config/variables.ts";

export function fromEnvironment(env: Environment, taken: string[]): EnvironmentConnection[] {
  const projects = namedVariables(env, "HETZNER_TOKEN").map(({ variable, suffix }) => ({
    variable,
    name: suffix ?? "hetzner",
    formerName: suffix ?? "default",
  }));
  const hcloudCli =
    env.HCLOUD_TOKEN && !env.HETZNER_TOKEN ? [{ variable: "HCLOUD_TOKEN", name: "hetzner" }] : [];
  const storageBoxes = namedVariables(env, "HETZNER_ACCOUNT_TOKEN").map(({ variable, suffix }) => ({
    variable,
    name: suffix === undefined ? "account" : `account-${suffix}`,
    formerName: suffix ?? "account",
    onlySurface: "account",
  }));

  // Skip a token that the config file uses, since a second connection would bypass the limits set there.
  return [...hcloudCli, ...projects, ...storageBoxes]
    .filter(({ variable }) => !taken.includes(variable))
    .map((found) => ({ ...found, credential: { from: "env", name: found.variable } }));
}

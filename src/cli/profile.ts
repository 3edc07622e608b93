import { Option } from "commander";
import { profiles } from "../profiles/registry.ts";

export function profileOption(): Option {
  return new Option("--profile <name>", "use another server's fixed tools and settings").choices(
    Object.keys(profiles),
  );
}

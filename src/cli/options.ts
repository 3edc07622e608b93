import { Option } from "commander";
import { profiles } from "../profiles/registry.ts";

export const JSON_HELP = "print the result as one line of JSON";

/** The parser of an option that may be repeated. */
export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export function profileOption(): Option {
  return new Option(
    "--profile <name>",
    "offer another server's tools and read its settings, for compatibility",
  ).choices(Object.keys(profiles));
}

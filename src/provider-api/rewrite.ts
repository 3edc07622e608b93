import type { Call } from "./call.ts";

/** Gets the values of all of a resource's variables, and returns a function that gives the new text for each. */
export type Replacer = (values: string[]) => (name: string, text: string) => string;

/** What it takes to replace a text, such as a password, wherever a resource has it. */
export interface Rewrite {
  /** The calls that change its own variables. */
  calls: Call[];
  /** The calls that change variables which it shares with others. Equal names mean the same variable. */
  shared: { name: string; call: Call }[];
  /** The running resource only gets the new text once it is activated. */
  needsActivation: boolean;
  /** The variables and fields that have the text, and that no call changes. */
  fixed: string[];
  /** The variables whose values the provider hides. */
  hidden: string[];
}

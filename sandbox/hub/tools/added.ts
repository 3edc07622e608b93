import type { Json } from "../model/app-types.ts";
import type { Capability } from "../model/keys.ts";
import { type InputSchema, type Tool, takes } from "./tool.ts";

export interface ToolInit extends Pick<Tool, "name" | "annotations"> {
  description?: string;
  inputSchema?: InputSchema;
  /** By default what the annotations suggest. */
  needs?: Capability;
  /** The value is sent as JSON text, and a throw as `isError`. */
  run?(args: Json): unknown;
}

/** A tool that a later Hub has. It is listed with exactly the annotations given. */
export function addedTool({ name, description, inputSchema, annotations = {}, needs, run }: ToolInit): Tool {
  const changing = annotations.destructiveHint ? "full" : "write";
  return {
    name,
    description: description ?? `Runs ${name}.`,
    inputSchema: inputSchema ?? takes(),
    annotations,
    needs: needs ?? (annotations.readOnlyHint ? "read" : changing),
    run: ({ args }) => run?.(args),
  };
}

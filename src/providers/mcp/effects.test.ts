import { expect, test } from "vitest";
import { configuredEffect } from "./effects.ts";

const TOOLS = ["read_file", "read_files", "list_folder"];

function effectsWith(effects, trustAnnotations = true) {
  const connection = { name: "files", bridge: { effects, trustAnnotations } };
  const tool = (name) => ({ name, inputSchema: {}, annotations: { readOnlyHint: true } });
  return TOOLS.map((name) => configuredEffect(connection, tool(name), TOOLS).effect);
}

test("an effect under a misspelt name still binds the tool that is meant, and no other", () => {
  expect(effectsWith({ raed_file: "destructive" })).toEqual(["destructive", "read", "read"]);
  expect(effectsWith({ read_file: "destructive" })).toEqual(["destructive", "read", "read"]);
  expect(effectsWith({ zzz: "destructive" })).toEqual(["read", "read", "read"]);
});

test("a misspelt name grants nothing", () => {
  expect(effectsWith({ raed_file: "read" }, false)).toEqual(Array(3).fill("destructive"));
});

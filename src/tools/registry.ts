import { apply } from "./apply.ts";
import { changes } from "./changes.ts";
import { control } from "./control.ts";
import { deploy } from "./deploy.ts";
import { diagnose } from "./diagnose.ts";
import { expose } from "./expose.ts";
import { find } from "./find.ts";
import { get } from "./get.ts";
import { logs } from "./logs.ts";
import { readOperation } from "./read-operation.ts";
import { report } from "./report.ts";
import { searchOperations } from "./search-operations.ts";
import { setEnv } from "./set-env.ts";
import type { Tool } from "./tool.ts";
import { undo } from "./undo.ts";
import { writeOperation } from "./write-operation.ts";

export const tools: Tool[] = [
  find,
  get,
  logs,
  diagnose,
  report,
  searchOperations,
  readOperation,
  changes,
  control,
  deploy,
  setEnv,
  expose,
  writeOperation,
  undo,
  apply,
];

import { z } from "zod";
import { VOLUMES_DIRECTORY } from "./container.ts";
import type { Files } from "./files.ts";

// The model's databases hold no rows, only their number. A dump is JSON, so one that is cut anywhere does not parse.

/** The number of rows, by database and table. */
const tables = z.record(z.string(), z.record(z.string(), z.number()));
export type Tables = z.infer<typeof tables>;
const keys = z.array(z.tuple([z.string(), z.string()]));

const dump = z.union([
  z.object({ format: z.enum(["postgresql", "mysql"]), hasAll: z.boolean(), tables }),
  z.object({ format: z.literal("redis"), keys }),
]);
export type Dump = z.infer<typeof dump>;

/** The data in a database's volume. */
export class StoredData {
  readonly #files: Files;
  readonly #folder: string;

  constructor(files: Files, volume: string) {
    this.#files = files;
    this.#folder = `${VOLUMES_DIRECTORY}/${volume}`;
  }

  get tables(): Tables {
    return tables.parse(JSON.parse(this.#files.read(`${this.#folder}/tables.json`) ?? "{}"));
  }

  setTables(database: string, rows: Tables[string]): void {
    this.#files.write(`${this.#folder}/tables.json`, JSON.stringify({ ...this.tables, [database]: rows }));
  }

  get keys(): z.infer<typeof keys> {
    return keys.parse(JSON.parse(this.#files.read(`${this.#folder}/dump.json`) ?? "[]"));
  }

  setKeys(entries: z.infer<typeof keys>): void {
    this.#files.write(`${this.#folder}/dump.json`, JSON.stringify(entries));
  }

  /** Of all databases, unless one is named. */
  dump(format: Dump["format"], database?: string): string {
    if (format === "redis") return JSON.stringify({ format, keys: this.keys });
    const dumped = database === undefined ? this.tables : { [database]: this.tables[database] ?? {} };
    return JSON.stringify({ format, hasAll: database === undefined, tables: dumped });
  }

  /** What `pg_dump`, `pg_dumpall`, `mysqldump`, `mariadb-dump` or `redis-cli --rdb -` prints. */
  outputOf(command: string[]): string {
    const [program = ""] = command;
    if (program === "redis-cli") return this.dump("redis");
    const hasAll = program === "pg_dumpall" || command.includes("--all-databases");
    return this.dump(program.startsWith("pg_") ? "postgresql" : "mysql", hasAll ? undefined : command.at(-1));
  }
}

export function parseDump(text: string): Dump | "truncated" | "no dump" {
  if (text !== "" && !text.startsWith('{"format"')) return "no dump";
  try {
    return dump.parse(JSON.parse(text));
  } catch {
    return "truncated";
  }
}

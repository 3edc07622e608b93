import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import * as z from "zod";
import { callTo } from "../../../../provider-api/call.ts";
import { defineWrite } from "../../../../provider-api/operation.ts";
import type { Obstacle } from "../../../../provider-api/write.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { inspectContainer } from "../../api/containers.ts";
import { LONG_SEND, sendRequests } from "../shared/requests.ts";
import { dangersOfFile, databaseName, dumpArguments } from "./arguments.ts";
import { ENGINES } from "./engines.ts";
import { findJob, obstacleIfRunning, startJob } from "./job.ts";
import { checkJob, type JobCheck, type JobReport, jobReceipt } from "./report.ts";

/** On the host. Each container has a folder in it. */
const KEPT_DUMPS = "/var/backups/stackhand";
const SYSTEM_DATABASE = /^(template[01]|mysql|sys|information_schema|performance_schema|stackhand_re\w+)$/i;

const args = z.strictObject({
  ...dumpArguments,
  database: databaseName.optional().describe("The one to replace. By default the container's own"),
  expected: z.string().optional().describe("The contents that docker.test_dump found"),
});
type Args = z.infer<typeof args>;

const state = z.object({
  run: z.string(),
  name: z.string(),
  database: z.string().optional(),
  /** Where the earlier data is dumped to. Each attempt has its own file, so none overwrites the last good data. */
  kept: z.string(),
});

function findObstacle(
  live: ContainerDetail,
  { engine, expected }: Args,
  database = "",
): Obstacle | undefined {
  if (live.state !== "running") return { message: `${live.name} is ${live.state}. Start it first.` };
  if (engine === "redis") {
    const message = `${live.name} uses the host's network, where the backup would be open to every local user while it is copied.`;
    return live.record.HostConfig.NetworkMode === "host" ? { message } : undefined;
  }
  if (!databaseName.safeParse(database).success || SYSTEM_DATABASE.test(database))
    return {
      message: `"${database}" cannot be replaced. Name the database that holds the application's data.`,
    };
  if (expected?.startsWith("0 tables"))
    return { message: "The backup holds no tables, so it would only empty the database. Choose another." };
  return undefined;
}

function judge(
  { failure, hasChangedData, contents, data }: JobReport,
  kept: string,
  expected = contents,
): JobCheck {
  if (failure && !hasChangedData)
    return { status: "failed", message: `${failure} The live data is as it was.`, leftNothing: true, data };
  const more = { ...data, earlier_data: kept };
  if (failure) {
    const message = `${failure} The live data may be incomplete now. Undo this change to put the earlier data back.`;
    return { status: "failed", message, halfDone: true, data: more };
  }
  if (contents === expected)
    return { status: "confirmed", message: `The data is restored: ${contents}.`, data: more };
  const message = `The backup was loaded, but the database has ${contents}, and the backup ${expected}. An application may have written to it meanwhile.`;
  return { status: "mismatch", message, data: more };
}

export const loadDump = defineWrite({
  ...LONG_SEND,
  id: "docker.load_dump",
  summary: "Replace a container's data with a dump's, untested. docker.remove_dump_job removes the helper",
  method: "POST",
  path: "/containers/create",
  effect: "destructive",
  args,
  stored: { state, receipt: jobReceipt },

  async prepare(context, given) {
    const { engine, file } = given;
    const live = await inspectContainer(context, given.container);
    const { name } = live;
    const database = engine === "redis" ? undefined : (given.database ?? ENGINES[engine].mainDatabase(live));
    const folder = `${KEPT_DUMPS}/${name}`;
    // With letters in it, the name would look random, and be masked as a secret.
    const time = new Date().toISOString().replace(/[T:.]/g, "-").replace("Z", "");
    const what = database === undefined ? "all keys" : `all tables of the database "${database}"`;
    return {
      title: `dump the present data, then replace ${what} with those in ${posix.basename(file)}`,
      diff: [],
      dangers: [
        `Replaces ${what}. The present data is dumped to ${folder} first, for an undo; what is written after that dump begins is lost for good.`,
        ...(given.copied || posix.dirname(file) === folder ? [] : dangersOfFile(file, name)),
      ],
      losesData: true,
      interrupts: true,
      obstacle:
        findObstacle(live, given, database) ?? obstacleIfRunning(await findJob(context, "restore", name)),
      state: {
        run: randomUUID(),
        name,
        database,
        kept: `${folder}/${time}.${ENGINES[engine].extension}`,
      },
    };
  },

  send: (context, { engine, file, source, copied }, { run, name, database, kept }) =>
    sendRequests(context, async (limited) => {
      const live = await inspectContainer(limited, name);
      const variables = {
        ...ENGINES[engine].login(live),
        DATABASE: database,
        SOURCE: source ?? database,
        KEPT: `/kept/${posix.basename(kept)}`,
      };
      const hostConfig = { NetworkMode: `container:${live.id}`, Binds: [`${posix.dirname(kept)}:/kept`] };
      await startJob(limited, { kind: "restore", run, engine, live, file, copied, variables, hostConfig });
      return { started: true };
    }),

  check: (context, sent) =>
    checkJob(context, "restore", sent, (report) => judge(report, sent.state.kept, sent.args.expected)),

  undo: {
    calls: ({ args: { engine }, state: { name: container, database, kept } }) => [
      callTo("docker.load_dump", { container, engine, file: kept, ...(database && { database }) }),
      { ...callTo("docker.remove_dump_job", { container, job: "restore" }), cleansUp: true, within: true },
    ],
    // A database changes all the time. The undo is planned as a restore is, and keeps a dump of what it replaces.
    drift: async () => undefined,
  },
});

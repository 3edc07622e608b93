import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import * as z from "zod";
import { defineWrite } from "../../../../provider-api/operation.ts";
import { inspectContainer } from "../../api/containers.ts";
import { LONG_SEND, sendRequests } from "../shared/requests.ts";
import { dangersOfFile, dumpArguments } from "./arguments.ts";
import { ENGINES } from "./engines.ts";
import { findJob, jobArgument, jobName, obstacleIfRunning, removeJob, startJob } from "./job.ts";
import { checkJob, jobReceipt } from "./report.ts";

// These operations name no target, so that a workflow can give the database's own ref.

export const testDump = defineWrite({
  ...LONG_SEND,
  id: "docker.test_dump",
  summary: "Load a dump into a scratch container and count its rows. docker.remove_dump_job removes that",
  method: "POST",
  path: "/containers/create",
  effect: "write",
  idempotent: true,
  args: z.strictObject(dumpArguments),
  stored: { state: z.object({ run: z.string(), name: z.string() }), receipt: jobReceipt },

  async prepare(context, { container, file, copied }) {
    const { name } = await inspectContainer(context, container);
    return {
      title: `load ${posix.basename(file)} into a scratch container, and read it`,
      diff: [],
      dangers: copied ? [] : dangersOfFile(file, name),
      obstacle: obstacleIfRunning(await findJob(context, "drill", name)),
      state: { run: randomUUID(), name },
    };
  },

  send: (context, { engine, file, source, copied }, { run, name }) =>
    sendRequests(context, async (limited) => {
      const live = await inspectContainer(limited, name);
      const { scratch, mainDatabase } = ENGINES[engine];
      const variables = {
        ...scratch(live),
        DATABASE: source ?? mainDatabase(live) ?? "drill",
        SOURCE: source,
      };
      const hostConfig = { NetworkMode: "none" };
      await startJob(limited, { kind: "drill", run, engine, live, file, copied, variables, hostConfig });
      return { started: true };
    }),

  check: (context, sent) =>
    checkJob(context, "drill", sent, (report) => {
      const { contents, data, isEmpty } = report;
      const nothing = sent.args.engine === "redis" ? "no keys" : "no tables";
      const failure = isEmpty ? `The backup loads, but holds ${nothing}.` : report.failure;
      return {
        status: failure ? "failed" : "confirmed",
        reason: failure ? "verification_failed" : undefined,
        message: failure
          ? `${failure} The live database was not touched.`
          : `The backup restores, and holds ${contents}.`,
        data: { file: sent.args.file, ...data },
      };
    }),
});

const LEFTOVERS = {
  drill: "the scratch container and its volume",
  restore: "the helper container",
  dump: "the copy of the backup",
};

export const removeDumpJob = defineWrite({
  ...LONG_SEND,
  id: "docker.remove_dump_job",
  summary: "Remove the ended helper container of docker.test_dump, load_dump or copy_dump",
  method: "DELETE",
  path: "/containers/*",
  effect: "write",
  idempotent: true,
  args: z.strictObject({
    // The database's container may be gone by now, so this is not looked up.
    container: z.string().min(1).describe("The name of the database's"),
    job: jobArgument,
  }),
  stored: { state: z.null(), receipt: z.null() },

  async prepare(context, { container, job }) {
    return {
      title: `remove ${LEFTOVERS[job]}`,
      diff: [],
      obstacle: obstacleIfRunning(await findJob(context, job, container)),
      state: null,
    };
  },

  async send(context, { container, job }) {
    await sendRequests(context, (limited) => removeJob(limited, job, container));
    return null;
  },

  async check(context, { args: { container, job } }) {
    const name = jobName(job, container);
    return (await findJob(context, job, container))
      ? { status: "untouched", message: `The container ${name} is still there.` }
      : { status: "confirmed", message: "It is gone." };
  },
});

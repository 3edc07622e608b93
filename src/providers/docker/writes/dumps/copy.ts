import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import * as z from "zod";
import { Problem, ProviderProblem, toProblem } from "../../../../core/problem.ts";
import { callTo } from "../../../../provider-api/call.ts";
import type { VolumeReader } from "../../../../provider-api/container-host.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { defineWrite } from "../../../../provider-api/operation.ts";
import { inspectContainer } from "../../api/containers.ts";
import { BACKUP_PATH } from "../../host/dump-archive.ts";
import { createUnstarted, readArchive, summarize, writeArchive } from "../../host/volume-archive.ts";
import { sourceOf } from "../copy-volume.ts";
import { LONG_SEND } from "../shared/requests.ts";
import { dumpArguments } from "./arguments.ts";
import { COPY_FOLDER, FILE_LABEL, findJob, jobName, KIND_LABEL, RUN_LABEL, removeJob } from "./job.ts";

/** The capability `write` on the other host must not be enough to take any of its files. */
const BACKUP_FOLDERS = ["/data/coolify/backups/", "/var/backups/stackhand/"];

const args = z.strictObject({
  container: dumpArguments.container,
  file: dumpArguments.file.refine(
    (path) => BACKUP_FOLDERS.some((folder) => path.startsWith(folder)),
    `Only a file in ${BACKUP_FOLDERS.join(" or ")} is copied to another server. Move it there`,
  ),
  from: z.string().min(1).describe("The Docker connection that has it"),
});

const receipt = z.object({ unfinished: z.boolean().optional() });

/** The copy's container has this in its name until the copy is verified. */
const unfinished = (container: string) => `${container}.part`;

async function dangersOf(context: Context, given: z.infer<typeof args>): Promise<string[]> {
  (await sourceOf(context, given)).dump(given.file);
  return [`Hands the data in the backup from "${given.from}" to "${context.connection.name}".`];
}

async function fillAndVerify(context: Context, read: VolumeReader, container: string): Promise<void> {
  const name = jobName("dump", unfinished(container));
  await read((archive) => writeArchive(context, name, archive, COPY_FOLDER));
  const [original, copy] = await Promise.all([
    read(summarize),
    readArchive(context, name, summarize, COPY_FOLDER + BACKUP_PATH),
  ]);
  if (original.digest !== copy.digest)
    throw new Problem("verification_failed", "The copy of the backup differs from the original.");
  const query = { name: jobName("dump", container) };
  await context.http.send({ method: "POST", path: "/containers/{name}/rename", params: { name }, query });
}

export const copyDump = defineWrite({
  ...LONG_SEND,
  id: "docker.copy_dump",
  summary: "Stream a dump from a Docker connection to this one, for docker.test_dump and docker.load_dump",
  method: "PUT",
  path: "/containers/*/archive",
  effect: "destructive",
  idempotent: true,
  args,
  stored: { state: z.object({ run: z.string(), name: z.string() }), receipt },

  foresee: dangersOf,
  async prepare(context, given) {
    const { name } = await inspectContainer(context, given.container);
    return {
      title: `copy ${posix.basename(given.file)} from ${given.from}`,
      diff: [],
      dangers: await dangersOf(context, given),
      state: { run: randomUUID(), name },
    };
  },
  async send(context, given, { run, name }): Promise<z.infer<typeof receipt>> {
    const read = (await sourceOf(context, given)).dump(given.file);
    for (const earlier of [name, unfinished(name)]) await removeJob(context, "dump", earlier);
    const volume = { Type: "volume", Target: COPY_FOLDER, VolumeOptions: { NoCopy: true } };
    const labels = { [KIND_LABEL]: "dump", [RUN_LABEL]: run, [FILE_LABEL]: given.file };
    await createUnstarted(context, jobName("dump", unfinished(name)), volume, labels);
    await fillAndVerify(context, read, name).catch((error: unknown) => {
      const { reason, message } = toProblem(error);
      throw new ProviderProblem(reason, message, { impact: "finished" });
    });
    return {};
  },
  async check(context, { state: { run, name } }) {
    const exists = async (each: string) => (await findJob(context, "dump", each))?.labels[RUN_LABEL] === run;
    if (await exists(name)) return { status: "confirmed", message: "The copy equals the original." };
    if (!(await exists(unfinished(name)))) return { status: "untouched", message: "There is no copy." };
    const message = "The copy is not known to be whole. Copy it again, or undo the change.";
    return { status: "failed", message, receipt: { unfinished: true } };
  },
  undo: {
    calls: ({ state: { name }, receipt }) => [
      callTo("docker.remove_dump_job", {
        container: receipt?.unfinished ? unfinished(name) : name,
        job: "dump",
      }),
    ],
    drift: async () => undefined,
  },
});

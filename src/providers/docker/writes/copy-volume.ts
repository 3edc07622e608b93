import * as z from "zod";
import { listSome } from "../../../core/collections.ts";
import { Problem, ProviderProblem, toProblem } from "../../../core/problem.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Container, ContainerHost, VolumeReader } from "../../../provider-api/container-host.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import { findContainer, listContainers } from "../api/containers.ts";
import { inspectVolume } from "../api/volumes.ts";
import {
  createHelper,
  findHelperImage,
  helperName,
  readArchive,
  removeHelper,
  summarize,
  writeArchive,
} from "../host/volume-archive.ts";
import { LONG_SEND } from "./shared/requests.ts";

const volumeName = z.string().regex(/^[a-zA-Z0-9][\w.-]+$/, "Give a volume's name");

const ARGS = z.strictObject({
  volume: volumeName,
  from: z.string().min(1).describe("The Docker connection that has it"),
  name: volumeName.optional().describe("Of the copy. By default the same"),
});
type Args = z.infer<typeof ARGS>;

const receipt = z.object({
  entries: z.number().optional(),
  bytes: z.number().optional(),
  unfinished: z.boolean().optional(),
});

export async function sourceOf(context: Context, { from }: Pick<Args, "from">): Promise<ContainerHost> {
  const hosts = await context.containerHosts();
  const source = hosts.find(({ name }) => name === from);
  if (source) return source;
  const names = hosts.map(({ name }) => name).join(", ");
  throw new Problem("not_configured", `There is no Docker connection "${from}". Configured: ${names}.`);
}

function dangersOf({ connection }: Context, { volume, from }: Args): string[] {
  return [`Hands the data in ${volume} from "${from}" to "${connection.name}".`];
}

/** The containers that run, or are about to, with a volume mounted writable. */
function writersOf(volume: string, containers: Container[]): string[] {
  return containers
    .filter(({ state }) => !["created", "exited", "dead"].includes(state))
    .filter(({ mounts }) => mounts.some((mount) => mount.volume === volume && !mount.readOnly))
    .map(({ name }) => name);
}

/** The copy's helper is made with the volume and only removed once that is verified, so it marks an unfinished copy. */
async function readProgress(context: Context, name: string): Promise<"none" | "unfinished" | "whole"> {
  if (!(await undefinedOn(inspectVolume(context, name), "not_found"))) return "none";
  return (await findContainer(context, helperName("copy", name))) ? "unfinished" : "whole";
}

async function fillAndVerify(context: Context, read: VolumeReader, name: string) {
  const helper = helperName("copy", name);
  await read((archive) => writeArchive(context, helper, archive));
  const [{ digest, ...total }, copy] = await Promise.all([
    read(summarize),
    readArchive(context, helper, summarize),
  ]);
  if (digest !== copy.digest) {
    throw new Problem(
      "verification_failed",
      `The copy differs from the original: it has ${copy.entries} entries and ${copy.bytes} bytes, and that has ${total.entries} and ${total.bytes}.`,
    );
  }
  await removeHelper(context, "copy", name);
  return total;
}

export const copyVolume = defineWrite({
  ...LONG_SEND,
  id: "docker.copy_volume",
  summary: "Copy a volume from a Docker connection to this one, with owners and modes, and compare the two",
  keywords: "transfer duplicate data files",
  method: "PUT",
  path: "/containers/*/archive",
  effect: "destructive",
  idempotent: true,
  args: ARGS,
  stored: { state: z.object({ name: z.string() }), receipt },

  async foresee(context, args) {
    await (await sourceOf(context, args)).volume(args.volume);
    await findHelperImage(context);
    return dangersOf(context, args);
  },
  async prepare(context, args) {
    const { volume, from, name = volume } = args;
    const source = await sourceOf(context, args);
    await source.volume(volume);
    const writers = writersOf(volume, await source.list());
    const image = await findHelperImage(context).catch(toProblem);
    const obstacles = [
      writers.length > 0 &&
        `${listSome(writers)} can write to ${volume}, so a copy would not be whole. Stop that first.`,
      (await readProgress(context, name)) === "whole" &&
        `"${context.connection.name}" has a volume ${name} already. Pass another "name", or remove that with docker.remove_volume.`,
      image instanceof Problem && image.message,
    ];
    const message = obstacles.filter(Boolean).join(" ");
    return {
      title: `copy volume ${volume} from ${from}${name === volume ? "" : ` as ${name}`}`,
      target: context.ref("docker_volume", name),
      diff: [{ field: "volume", after: name }],
      dangers: dangersOf(context, args),
      obstacle: message ? { message } : undefined,
      state: { name },
    };
  },
  async send(context, args, { name }): Promise<z.infer<typeof receipt>> {
    const read = await (await sourceOf(context, args)).volume(args.volume);
    await createHelper(context, "copy", name);
    return fillAndVerify(context, read, name).catch((error: unknown) => {
      const { reason, message } = toProblem(error);
      throw new ProviderProblem(reason, message, { impact: "finished" });
    });
  },
  async check(context, { state: { name }, receipt = {} }) {
    const progress = await readProgress(context, name);
    if (progress === "none") return { status: "untouched", message: `There is no volume ${name}.` };
    if (progress === "unfinished") {
      const message = `The volume ${name} is not known to be whole. Copy it again, or undo the change.`;
      return { status: "failed", message, receipt: { unfinished: true } };
    }
    const message = `The volume ${name} has the same files, owners and modes as the original.`;
    return { status: "confirmed", message, data: { ...receipt } };
  },
  undo: {
    calls: ({ state, receipt }) => [
      ...(receipt?.unfinished
        ? [callTo("docker.remove_container", { container: helperName("copy", state.name) })]
        : []),
      callTo("docker.remove_volume", { volume: state.name }),
    ],
    async drift(context, { state: { name } }) {
      const writers = writersOf(name, await listContainers(context));
      return writers.length > 0
        ? `${listSome(writers)} runs on the copy ${name}, and what it has written there would be lost. To keep that, move it back instead. To give it up, stop it first.`
        : undefined;
    },
  },
});

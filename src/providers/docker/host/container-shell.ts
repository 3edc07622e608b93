import { randomBytes } from "node:crypto";
import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import type { Container } from "../../../provider-api/container-host.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Shell } from "../../../transport/shell.ts";
import type { ContainerDetail } from "../api/container-records.ts";
import { listContainers } from "../api/containers.ts";
import { execute } from "../api/exec.ts";
import { listOf } from "../api/schema.ts";

export type Mount = Container["mounts"][number];

const HELPER_LABELS = { "stackhand.helper": "files" };
/** A helper ends by itself after this long, and the engine then removes it, even if Stackhand was killed. */
const HELPER_SECONDS = 120;

/** Linux limits one variable to 128 KiB. */
const INPUT_CHUNKS = /.{1,65536}/g;
const PIPE_INPUT = 'i=0; while printenv "STACKHAND_INPUT_$i"; do i=$((i + 1)); done | base64 -d | sh -c "$@"';

const mountSettings = listOf(
  z.object({ Target: z.string(), VolumeOptions: z.object({ Subpath: z.string().optional() }).nullish() }),
);

/** Runs scripts as root in a running container. Input goes through variables, which the engine's events do not show. */
export function containerShell(context: Context, id: string): Shell {
  return async ({ text, args, input }) => {
    const chunks = input?.toString("base64").match(INPUT_CHUNKS) ?? [];
    const { exitCode, frames } = await execute(context, id, {
      Cmd: ["/bin/sh", "-c", PIPE_INPUT, "sh", text, "sh", ...args],
      Env: chunks.map((chunk, index) => `STACKHAND_INPUT_${index}=${chunk}`),
      User: "0:0",
      WorkingDir: "/",
    });
    const join = (name: string) =>
      Buffer.concat(frames.flatMap(({ stream, bytes }) => (stream === name ? [bytes] : [])));
    return { status: exitCode, stdout: join("stdout"), stderr: join("stderr").toString() };
  };
}

/**
 * Calls `use` with the shell of a short-lived container. That helper has the image of `container`, no network, and only
 * `mount`, writable and at the same path.
 */
export async function withHelper(
  context: Context,
  container: ContainerDetail,
  mount: Mount,
  use: (shell: Shell) => Promise<void>,
): Promise<void> {
  const name = `stackhand-files-${randomBytes(6).toString("hex")}`;
  try {
    await removeAbandonedHelpers(context);
    await startHelper(context, name, container, mount);
    await use(containerShell(context, name));
  } finally {
    await removeHelper(context, name);
  }
}

async function startHelper(
  { http }: Context,
  name: string,
  container: ContainerDetail,
  mount: Mount,
): Promise<void> {
  const { HostConfig } = container.record;
  const settings = mountSettings
    .safeParse(HostConfig.Mounts)
    .data?.find(({ Target }) => Target === mount.target);
  const source = mount.volume
    ? { Type: "volume", Source: mount.volume, VolumeOptions: { ...settings?.VolumeOptions, NoCopy: true } }
    : { Type: "bind", Source: mount.source };
  const json = {
    Image: container.imageId,
    Entrypoint: ["/bin/sh", "-c", `sleep ${HELPER_SECONDS}`],
    User: "0:0",
    WorkingDir: "/",
    Labels: HELPER_LABELS,
    Healthcheck: { Test: ["NONE"] },
    HostConfig: {
      AutoRemove: true,
      NetworkMode: "none",
      UsernsMode: HostConfig.UsernsMode,
      Mounts: [{ ...source, Target: mount.target }],
      CapDrop: ["ALL"],
      CapAdd: ["CHOWN", "DAC_OVERRIDE", "FOWNER"],
      // With SELinux, a mount that is marked `:Z` is closed to any other container.
      SecurityOpt: ["no-new-privileges", "label=disable"],
    },
  };
  try {
    await http.send({ method: "POST", path: "/containers/create", query: { name }, json });
    await http.send({ method: "POST", path: "/containers/{name}/start", params: { name } });
  } catch (error) {
    if (!(error instanceof ProviderProblem)) throw error;
    const message = `The file was not changed: the container that writes it did not start. ${error.message}`;
    throw new ProviderProblem(error.reason, message, { impact: "none" });
  }
}

/** A helper that was created but never started does not end by itself. */
async function removeAbandonedHelpers(context: Context): Promise<void> {
  for (const { id, state, createdAt } of await listContainers(context, HELPER_LABELS))
    if (state === "created" && createdAt < Date.now() - HELPER_SECONDS * 1000)
      await removeHelper(context, id);
}

/** A failure must not hide the outcome of the write. The helper then ends by itself, or the next write removes it. */
async function removeHelper({ http }: Context, name: string): Promise<void> {
  await http
    .send({ method: "DELETE", path: "/containers/{name}", params: { name }, query: { force: true, v: true } })
    .catch(() => {});
}

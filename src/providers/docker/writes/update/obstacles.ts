import * as z from "zod";
import { Problem } from "../../../../core/problem.ts";
import { undefinedOn } from "../../../../core/tolerate.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { Obstacle } from "../../../../provider-api/write.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { listContainers } from "../../api/containers.ts";
import { SERVICE_LABEL } from "../../api/projects.ts";
import { listOf } from "../../api/schema.ts";
import { isPodman, readInfo } from "../../api/system.ts";
import { findEngineProxy, findOwnContainer } from "../shared/guards.ts";
import { isSameImageName } from "../shared/images.ts";
import { findPlatform } from "../shared/platforms.ts";
import { settingsOf } from "../shared/settings.ts";
import { findCopiedFiles } from "./copied-files.ts";

const mode = z.string().default("");
const sharing = z.object({
  HostConfig: z.object({ NetworkMode: mode, PidMode: mode, IpcMode: mode, Links: listOf(z.string()) }),
});

/** The names of the containers that use this one's namespaces, or have a legacy link to it. No list shows all of that. */
export async function findSharers(context: Context, { id, name }: ContainerDetail): Promise<string[]> {
  const isOurs = (setting: string) => {
    const [, other] = /^container:(.+)$/.exec(setting) ?? [];
    return other !== undefined && (other === name || id.startsWith(other));
  };
  const others = (await listContainers(context)).filter((other) => other.id !== id);
  const found = await Promise.all(
    others.map(async (other) => {
      const request = { method: "GET", path: "/containers/{id}/json", params: { id: other.id } } as const;
      const record = await undefinedOn(context.http.json(request, sharing), "not_found");
      if (!record) return [];
      const { Links, ...modes } = record.HostConfig;
      return Object.values(modes).some(isOurs) || Links.some((link) => link.startsWith(`/${name}:`))
        ? other.name
        : [];
    }),
  );
  return found.flat();
}

/** Podman's Docker API leaves out settings such as pods and secrets, which a new container would lack. */
export async function requireDocker(context: Context): Promise<void> {
  if (!isPodman(await readInfo(context))) return;
  throw new Problem(
    "unsupported",
    "Podman does not report all of a container's settings through this API, so a new container could lose some. Use `podman auto-update` on the host.",
  );
}

/** The reasons why a container's image is not Stackhand's to change. These hold even if it has the newest image. */
export function findOtherOwner(
  { name, labels, image }: ContainerDetail,
  wanted = image,
): Obstacle | undefined {
  const platform = findPlatform(labels);
  if (platform) {
    const message = `${name} is managed by ${platform.name}, which would replace it again. ${platform.howToUpdate}`;
    return { message, next: platform.next };
  }
  if (!labels[SERVICE_LABEL] || isSameImageName(wanted, image)) return undefined;
  return {
    message: `The compose file of ${name} names ${image}, so the next \`docker compose up\` would go back to that. Change the image in the file, and run that command.`,
  };
}

/** The reasons why a container could not be replaced and, if need be, brought back. */
export async function findObstacle(
  context: Context,
  container: ContainerDetail,
): Promise<Obstacle | undefined> {
  const { name, state } = container;
  if (settingsOf(container).HostConfig.AutoRemove)
    return {
      message: `${name} was run with --rm, so stopping it deletes it, and nothing could be rolled back. Run it again by hand.`,
    };
  if (!["running", "restarting", "exited", "created"].includes(state))
    return { message: `${name} is ${state}. Start or stop it first.` };
  const copied = container.labels[SERVICE_LABEL] ? await findCopiedFiles(context, container) : [];
  if (copied.length > 0)
    return {
      message: `Compose has copied secrets or configs into ${name}, which a new container would lack: ${copied.join(", ")}. Run \`docker compose up -d --pull always\` on the host.`,
    };
  const sharers = await findSharers(context, container);
  if (sharers.length === 0) return findEngineProxy(context, container) ?? findOwnContainer(container);
  return {
    message: `Replacing ${name} would cut off the containers that share its network, processes or memory, or link to it: ${sharers.join(", ")}. Recreate them together, as \`docker compose up -d\` does.`,
  };
}

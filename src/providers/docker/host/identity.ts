import { existsSync } from "node:fs";
import { hostname, release } from "node:os";
import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";

/** The fields of `GET /info` that tell one host from another. */
export const hostIdentity = z.object({
  Name: z.string(),
  KernelVersion: z.string().optional(),
  OperatingSystem: z.string().optional(),
  DockerRootDir: z.string().optional(),
});
export type HostIdentity = z.infer<typeof hostIdentity>;

const CONTAINER_MARKERS = ["/.dockerenv", "/run/.containerenv"];

/**
 * Whether this process sees the files of the engine's host. A local socket does not prove that: it may lead to Docker
 * Desktop's virtual machine, or be mounted into Stackhand's own container, which can even share the host's name.
 */
export function isThisMachine({ connection }: Context, info: HostIdentity): boolean {
  const isInContainer = CONTAINER_MARKERS.some((path) => existsSync(path));
  return (
    connection.socketPath !== undefined &&
    info.Name === hostname() &&
    info.KernelVersion === release() &&
    existsSync(info.DockerRootDir ?? "") &&
    (!isInContainer || (info.OperatingSystem ?? "").includes("containerized"))
  );
}

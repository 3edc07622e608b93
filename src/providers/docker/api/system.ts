import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { listOf } from "./schema.ts";

const info = z.looseObject({
  Name: z.string(),
  ServerVersion: z.string(),
  OperatingSystem: z.string().optional(),
  KernelVersion: z.string().optional(),
  Architecture: z.string().optional(),
  NCPU: z.number(),
  MemTotal: z.number(),
  Containers: z.number(),
  ContainersRunning: z.number(),
  DockerRootDir: z.string().optional(),
  SystemTime: z.string(),
  SecurityOptions: listOf(z.string()),
  Warnings: listOf(z.string()),
  /** Only Podman sends this. */
  BuildahVersion: z.string().optional(),
});
export type Info = z.infer<typeof info>;

export function readInfo({ http }: Context): Promise<Info> {
  return http.json({ method: "GET", path: "/info" }, info);
}

export function isPodman({ BuildahVersion }: Info): boolean {
  return BuildahVersion !== undefined;
}

/** Such as `Docker 27.5.1` or `Podman 5.4.2`. */
export function describeEngine(info: Info): string {
  return `${isPodman(info) ? "Podman" : "Docker"} ${info.ServerVersion}`;
}

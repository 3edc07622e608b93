import type { NextCall } from "../../../../core/result.ts";
import { callTo } from "../../../../provider-api/call.ts";
import type { Container } from "../../../../provider-api/container-host.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { Obstacle } from "../../../../provider-api/write.ts";
import { suggestWrite } from "./arguments.ts";

/** During an update, the container that does not have the real name has one of these suffixes. */
export const OLD_SUFFIX = ".stackhand-old";
export const NEW_SUFFIX = ".stackhand-new";

/** The name without an update's suffix. */
export function realName(name: string): string {
  const suffix = [OLD_SUFFIX, NEW_SUFFIX].find((each) => name.endsWith(each));
  return suffix ? name.slice(0, -suffix.length) : name;
}

export function isPartOfUpdate({ name }: Pick<Container, "name">): boolean {
  return realName(name) !== name;
}

export function resumeCall(context: Context, container: string): NextCall {
  return suggestWrite(context, callTo("docker.resume_update", { container }));
}

export function unfinishedUpdate(context: Context, name: string): Obstacle {
  const container = realName(name);
  return {
    message: `An update of ${container} is running or was interrupted, so two containers share its volumes. Wait for the update, or resume it.`,
    next: [resumeCall(context, container)],
  };
}

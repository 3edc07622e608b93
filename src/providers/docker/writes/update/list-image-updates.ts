import * as z from "zod";
import { groupBy } from "../../../../core/collections.ts";
import type { Container } from "../../../../provider-api/container-host.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { defineRead } from "../../../../provider-api/operation.ts";
import { findContainer, inspectContainer, listContainers } from "../../api/containers.ts";
import { shortId } from "../../api/schema.ts";
import { containerArgument } from "../shared/arguments.ts";
import { digestsIn, findImage, parseReference, type TagReference } from "../shared/images.ts";
import { findPlatform } from "../shared/platforms.ts";
import { askRegistry, LOGIN_ADVICE, type RegistryAnswer } from "./registry.ts";

/** Docker Hub counts each question as a pull, against the host's allowance. */
const MAX_REGISTRY_QUESTIONS = 40;
const MAX_NAMES_SHOWN = 10;
/** The order of the rows. */
const STATUSES = [
  "newer",
  "newer_on_host",
  "private",
  "missing",
  "unchecked",
  "local",
  "pinned",
  "current",
] as const;

interface Finding {
  status: (typeof STATUSES)[number];
  newest?: string;
  note?: string;
}

/** Undefined once the limit of questions has been reached. */
type Ask = (reference: TagReference) => Promise<RegistryAnswer> | undefined;

/** Asks once for each name, and leaves a fifth of the connection's timeout for the answer. */
function limitQuestions(context: Context): Ask {
  const answers = new Map<string, Promise<RegistryAnswer>>();
  const deadline = Date.now() + context.connection.timeoutMs * 0.8;
  return (reference) => {
    if (!answers.has(reference.full) && answers.size < MAX_REGISTRY_QUESTIONS)
      answers.set(reference.full, askRegistry(context, reference, deadline));
    return answers.get(reference.full);
  };
}

function describeUnanswered(answer: Exclude<RegistryAnswer, { status: "found" }> | undefined): Finding {
  if (!answer)
    return {
      status: "unchecked",
      note: `One call checks ${MAX_REGISTRY_QUESTIONS} names. Pass "container" for this one.`,
    };
  if (answer.status === "private")
    return { status: "private", note: `The registry denies access. ${LOGIN_ADVICE}` };
  if (answer.status === "missing") return { status: "missing", note: "The registry no longer has this tag." };
  if (answer.status === "unsupported")
    return { status: "unchecked", note: "This engine cannot ask a registry." };
  return { status: "unchecked", note: `The registry could not be asked: ${answer.message}` };
}

/** Reads the host's images, and returns the part that may have to wait for a registry. */
async function examine(
  context: Context,
  { image: name, imageId }: Container,
): Promise<(ask: Ask) => Promise<Finding>> {
  const reference = parseReference(name);
  if (reference.form !== "tag") return async () => ({ status: "pinned" });
  const [current, tagged] = await Promise.all([
    findImage(context, imageId),
    findImage(context, reference.full),
  ]);
  const onHost: Finding | undefined =
    tagged && tagged.Id !== imageId
      ? { status: "newer_on_host", note: "The name points at another image of the host." }
      : undefined;
  const hasDigest = (image: typeof current, digest: string) =>
    digestsIn(reference.repository, image).includes(digest);

  return async (ask) => {
    if (digestsIn(reference.repository, tagged ?? current).length === 0)
      return onHost ?? { status: "local", note: "Built or loaded on the host, so no registry was asked." };
    const answer = await ask(reference);
    if (answer?.status !== "found") return onHost ?? describeUnanswered(answer);
    if (hasDigest(current, answer.digest)) return { status: "current" };
    const newest = shortId(answer.digest);
    if (onHost && hasDigest(tagged, answer.digest)) return { ...onHost, newest };
    const note = "The digest covers several platforms, so this host's image may be unchanged.";
    return { status: "newer", newest, note: answer.isMultiPlatform ? note : undefined };
  };
}

/** A list shows the image's id in place of its name once the name has moved to another image. */
async function listWithImageNames(context: Context): Promise<Container[]> {
  const containers = await listContainers(context);
  return Promise.all(
    containers.map(
      async (each) =>
        (parseReference(each.image).form === "id" && (await findContainer(context, each.id))) || each,
    ),
  );
}

export const listImageUpdates = defineRead({
  id: "docker.list_image_updates",
  summary: "Find the containers whose image has a newer digest in its registry",
  keywords: "outdated upgrade available version watchtower",
  method: "GET",
  path: "/distribution/*/json",
  args: z.strictObject({ container: containerArgument.optional().describe("default: all") }),
  async run(context, { container }) {
    const ask = limitQuestions(context);
    const containers = container
      ? [await inspectContainer(context, container)]
      : await listWithImageNames(context);
    const groups = [...groupBy(containers, ({ image, imageId }) => [`${image} ${imageId}`]).values()];
    // All reads of the host come first, since slow registries would hold up the connection's few sockets.
    const examined = await Promise.all(
      groups.flatMap((users) =>
        users.slice(0, 1).map(async (first) => ({ users, first, finish: await examine(context, first) })),
      ),
    );
    const rows = await Promise.all(
      examined.map(async ({ users, first, finish }) => {
        const names = users.map(({ name }) => name).sort();
        const more = names.length > MAX_NAMES_SHOWN ? [`and ${names.length - MAX_NAMES_SHOWN} more`] : [];
        return {
          image: first.image,
          ...(await finish(ask)),
          containers: [...names.slice(0, MAX_NAMES_SHOWN), ...more],
          managed_by: users.map(({ labels }) => findPlatform(labels)?.name).find(Boolean),
        };
      }),
    );
    return rows.sort(
      (a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status) || a.image.localeCompare(b.image),
    );
  },
});

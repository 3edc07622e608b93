import * as z from "zod";
import { undefinedOn } from "../../../../core/tolerate.ts";
import { controlCall } from "../../../../provider-api/call.ts";
import type { Container } from "../../../../provider-api/container-host.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { defineWrite } from "../../../../provider-api/operation.ts";
import type { Obstacle } from "../../../../provider-api/write.ts";
import { inspectContainer, listContainers } from "../../api/containers.ts";
import { inspectImage } from "../../api/images.ts";
import { inspectNetwork } from "../../api/networks.ts";
import { shortId } from "../../api/schema.ts";
import { inspectVolume } from "../../api/volumes.ts";
import { containerArgument, networkArgument } from "../shared/arguments.ts";
import { findOrchestration } from "../shared/guards.ts";
import { realName, unfinishedUpdate } from "../shared/leftovers.ts";
import { findPlatform } from "../shared/platforms.ts";
import { LONG_SEND, sendRequests } from "../shared/requests.ts";
import { isActive } from "../shared/settings.ts";
import { findSharers } from "../update/obstacles.ts";
import { findUpdate } from "../update/pair.ts";
import { deleteItem, findRemaining, type Item, item, readImageParents, usersOf } from "./items.ts";
import { findUndoUsers, isBuiltIn, isBuiltOnUndoImage } from "./unused.ts";

const MAX_USERS_SHOWN = 10;

/** What deleting one item would do. */
interface Removal {
  item: Item;
  target: string;
  dangers: string[];
  obstacle?: Obstacle;
  /** Tells the item from a later one with the same id, as a volume's is only its name. */
  basis?: unknown;
}

function describeUsers({ type, name }: Item, users: Container[]): Obstacle | undefined {
  if (users.length === 0) return undefined;
  const names = users.slice(0, MAX_USERS_SHOWN).map((user) => `${user.name} (${user.state})`);
  const more = users.length > names.length ? ` and ${users.length - names.length} more` : "";
  const fix = type === "network" ? "Disconnect" : "Remove";
  return {
    message: `The ${type} ${name} is used by ${names.join(", ")}${more}. ${fix} those containers first.`,
  };
}

function defineRemoval<Args extends Record<string, string>>(
  type: Item["type"],
  summary: string,
  args: z.ZodType<Args>,
  describe: (context: Context, args: Args, containers: Container[]) => Promise<Removal>,
) {
  return defineWrite({
    ...LONG_SEND,
    id: `docker.remove_${type}`,
    summary,
    keywords: "delete rm",
    method: "DELETE",
    path: `/${type}s/{${type}}`,
    effect: "destructive",
    args,
    stored: { state: z.object({ item }), receipt: z.undefined() },
    async prepare(context, given) {
      const containers = await listContainers(context);
      const { item, obstacle, basis, ...rest } = await describe(context, given, containers);
      return {
        ...rest,
        title: `remove ${type} ${item.name}`,
        diff: [{ field: type, before: item.name }],
        basis: [item.id, basis],
        obstacle: obstacle ?? describeUsers(item, usersOf(item, containers)),
        losesData: type === "volume" || type === "container",
        irreversible: `A deleted ${type} cannot be restored.`,
        state: { item },
      };
    },
    async send(outer, _args, state) {
      await sendRequests(outer, (context) => deleteItem(context, state.item));
    },
    async check(context, { state }) {
      const isLeft = (await findRemaining(context, [state.item])).length > 0;
      const message = `The ${type} ${state.item.name} is ${isLeft ? "still there" : "gone"}.`;
      return { status: isLeft ? "untouched" : "confirmed", message };
    },
  });
}

const removeContainer = defineRemoval(
  "container",
  "Delete a stopped container; its volumes stay",
  z.strictObject({ container: containerArgument }),
  async (context, args) => {
    const container = await inspectContainer(context, args.container);
    const { id, name, state, labels } = container;
    const target = context.ref("container", name);
    // A leftover whose other container is gone is a conflict for an update, and can be removed.
    const update = await undefinedOn(findUpdate(context, realName(name)), "conflict");
    const sharers = await findSharers(context, container);
    const platform = findPlatform(labels);
    const obstacles = [
      findOrchestration(container),
      update?.pair && unfinishedUpdate(context, name),
      isActive(container)
        ? { message: `${name} is ${state}. Stop it first.`, next: [controlCall(target, "stop")] }
        : undefined,
      sharers.length > 0
        ? { message: `${sharers.join(", ")} cannot start without ${name}. Remove those first.` }
        : undefined,
    ];
    return {
      item: { type: "container", id, name },
      target,
      obstacle: obstacles.find(Boolean),
      dangers: [
        `Deletes ${name}, with its settings, its log and its files outside volumes. Its volumes stay.`,
        ...(platform ? [`It is managed by ${platform.name}, which has to create it again.`] : []),
      ],
    };
  },
);

const removeVolume = defineRemoval(
  "volume",
  "Delete a volume that no container uses, with its data",
  z.strictObject({ volume: z.string().min(1).meta({ kind: "docker_volume" }) }),
  async (context, args) => {
    const { Name, CreatedAt } = await inspectVolume(context, args.volume);
    return {
      item: { type: "volume", id: Name, name: Name },
      target: context.ref("docker_volume", Name),
      basis: CreatedAt,
      dangers: [`Deletes the volume ${Name}, with all its data.`],
    };
  },
);

const removeImage = defineRemoval(
  "image",
  "Delete an image that no container uses, with all its tags",
  z.strictObject({ image: z.string().min(1).meta({ kind: "docker_image" }) }),
  async (context, args, containers) => {
    const { Id, RepoTags, RepoDigests } = await inspectImage(context, args.image);
    const name = RepoTags.toSorted().join(", ") || shortId(Id);
    const parents = await readImageParents(context);
    const isParent = [...parents.values()].includes(Id);
    return {
      item: { type: "image", id: Id, name, keepsParents: isBuiltOnUndoImage(Id, parents, containers) },
      target: context.ref("docker_image", shortId(Id)),
      obstacle: isParent ? { message: `Other images are built on ${name}. Remove those first.` } : undefined,
      dangers: [
        `Deletes the image ${name}.${RepoDigests.length > 0 ? "" : " It came from no registry, so it cannot be pulled again."}`,
        ...findUndoUsers(Id, containers).map((user) => `The last update of ${user} can no longer be undone.`),
      ],
    };
  },
);

const removeNetwork = defineRemoval(
  "network",
  "Delete a network that no container uses",
  z.strictObject({ network: networkArgument }),
  async (context, args) => {
    const network = await inspectNetwork(context, args.network);
    const { Id, Name } = network;
    const message = `The network ${Name} belongs to the engine or to Swarm, or configures other networks. Leave it in place.`;
    return {
      item: { type: "network", id: Id, name: Name },
      target: context.ref("docker_network", Name),
      obstacle: isBuiltIn(network) ? { message } : undefined,
      dangers: [`Deletes the network ${Name}. A compose file that names it as external no longer starts.`],
    };
  },
);

export const removals = [removeContainer, removeVolume, removeImage, removeNetwork];

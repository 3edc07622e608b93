import * as z from "zod";
import { parseRef } from "../../../../core/ref.ts";
import { defineWrite } from "../../../../provider-api/operation.ts";
import { inspectContainer } from "../../api/containers.ts";
import { findOwnContainer } from "../shared/guards.ts";
import { realName } from "../shared/leftovers.ts";
import { LONG_SEND, sendRequests } from "../shared/requests.ts";
import {
  checkReplacement,
  describeImage,
  describeRollback,
  describeService,
  oldContainer,
  undoUpdate,
} from "./outcome.ts";
import { describePair, findUpdate, isSwapped, mayBeStopping, type Pair } from "./pair.ts";
import { finishUpdate, updateResult } from "./swap.ts";

function describeDanger(pair: Pair): string {
  const { old, fresh } = pair;
  if (isSwapped(pair))
    return `Deletes the old container, ${old.name}, if the new one is up. Otherwise deletes the new one, and starts the old one. Volumes stay.`;
  const restart = mayBeStopping(pair)
    ? ` Restarts ${old.name}, since the update may have begun to stop it.`
    : "";
  return `Deletes the new container, ${fresh.name}, and puts the old one back. Volumes stay.${restart}`;
}

export const resumeUpdate = defineWrite({
  ...LONG_SEND,
  id: "docker.resume_update",
  summary: "Finish an interrupted update: keep the new container if it is up, or else go back to the old one",
  keywords: "recover repair rollback",
  method: "POST",
  path: "/containers/{container}/rename",
  effect: "write",
  // The argument has no `kind`, since no container has the name between an update's two renames.
  args: z.strictObject({ container: z.string().min(1).describe("its name before the update") }),
  stored: { state: z.object({ old: oldContainer }), receipt: updateResult },

  async prepare(context, args) {
    const ref = parseRef(args.container);
    const name = realName(ref?.connection === context.connection.name ? ref.id : args.container);
    const { named, pair } = await findUpdate(context, name);
    const old = pair?.old ?? named ?? (await inspectContainer(context, name));
    const after = pair && describeImage(isSwapped(pair) ? pair.fresh : old);
    return {
      title: `resume the update of container ${name}`,
      target: context.ref("container", name),
      diff: pair && isSwapped(pair) ? [{ field: "image", before: describeImage(old), after }] : [],
      basis: [old.id, pair?.fresh.id],
      unchanged: !pair,
      obstacle: await findOwnContainer(old),
      dangers: pair && [describeDanger(pair)],
      irreversible: pair && !isSwapped(pair) ? "To try the new image again, repeat the update." : undefined,
      state: { old: oldContainer.parse({ ...old, name }) },
    };
  },

  send: (outer, _args, { old }) => sendRequests(outer, (context) => finishUpdate(context, old.name, true)),

  async check(context, { state: { old }, delivery, receipt, sentAt }) {
    const { named, pair } = await findUpdate(context, old.name);
    if (pair) return describePair(context, pair);
    if (named?.id !== old.id) return checkReplacement(context, old, named, sentAt);
    if (delivery === "unneeded")
      return {
        status: "confirmed",
        message: `No update is unfinished: ${old.name} ${describeService(named)}.`,
      };
    const { isDown, message, data } = describeRollback(
      named,
      receipt?.result === "rolled_back" ? receipt : { result: "rolled_back" },
    );
    return {
      status: isDown ? "failed" : "confirmed",
      message: `The update was rolled back. ${message}`,
      data,
    };
  },
  undo: undoUpdate,
});

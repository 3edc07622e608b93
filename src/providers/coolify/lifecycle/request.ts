import { hasReason } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Request } from "../../../transport/types.ts";
import { acknowledgement } from "../api/shapes.ts";
import type { Watch } from "../api/watch.ts";

export async function postAction({ http }: Context, request: Omit<Request, "method">): Promise<Watch> {
  try {
    await http.json({ method: "POST", ...request }, acknowledgement);
  } catch (error) {
    // Someone else was quicker, or the token could not read the state first. Either way the state is as requested.
    if (!(hasReason(error, "conflict") && /is already (running|stopped)/.test(error.message))) throw error;
  }
  return {};
}

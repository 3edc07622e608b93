import type { Reply } from "../../kit/exchange.ts";
import { findServer, type Server } from "../model/server.ts";
import type { RobotState, World } from "../model/world.ts";
import type { Operation } from "../table.ts";
import type { Form } from "./form.ts";
import { found } from "./replies.ts";

export interface Call {
  world: World;
  state: RobotState;
  params: Record<string, string>;
  form: Form;
}

export type Handler = (call: Call) => Reply | Promise<Reply>;
export type Handlers = Partial<Record<Operation, Handler>>;

/** The server in the path, unless another reference is given. */
export function serverOf({ state, params }: Call, reference = params.n): Server {
  return found(findServer(state, reference), "server", "SERVER_NOT_FOUND");
}

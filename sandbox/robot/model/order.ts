import type { Key } from "./key.ts";
import type { Server } from "./server.ts";

export type OrderKind = "server" | "server_market" | "server_addon";

export interface Order {
  kind: OrderKind;
  id: string;
  placedAt: number;
  status: "in process" | "ready" | "cancelled";
  /** As the transaction shows it. */
  product: { id: string | number; name: string } & Record<string, unknown>;
  /** The server that was delivered, or that the addon is for. */
  server: Server | null;
  keys: Key[];
  comment: string | null;
  addons: string[];
  resources: { type: string; id: string }[];
}

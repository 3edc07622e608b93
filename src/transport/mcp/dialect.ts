import * as z from "zod";
import { tryParse } from "../reply.ts";
import type { Dialect } from "../types.ts";

const RPC_ERROR = z.object({ error: z.object({ code: z.number(), message: z.string() }) });
const PLAIN_ERROR = z.object({ message: z.string() });

/** The dialect of any MCP server over HTTP. Proxies in front of one often send plain JSON errors. */
export const mcpDialect: Dialect = {
  authorize: (token, { bridge }) =>
    bridge?.tokenHeader ? { [bridge.tokenHeader]: token } : { authorization: `Bearer ${token}` },

  explain({ status, text }) {
    const error = tryParse(text, RPC_ERROR)?.error;
    if (error) return { message: error.message, code: String(error.code) };
    const message = tryParse(text, PLAIN_ERROR)?.message;
    if (status !== 404 && status !== 405) return { message };
    const fix = "Check that the connection's url is the server's Streamable HTTP endpoint.";
    return { reason: "unexpected_response", message: `there is no MCP endpoint here. ${fix}` };
  },
};

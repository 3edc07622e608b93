import { mcpDialect } from "../../transport/mcp/dialect.ts";
import type { Dialect } from "../../transport/types.ts";

const KEY_DATABASE_PAUSE_MS = 1000;

export const dialect: Dialect = {
  authorize: (key) => ({ authorization: `Bearer ${key}` }),

  rateLimit: () => ({ requests: 300, windowMs: 60_000, headerPrefix: "x-ratelimit" }),

  explain(reply, connection) {
    const explained = mcpDialect.explain(reply, connection);
    const { message = "", reason } = explained;
    if (message.startsWith("Authentication temporarily unavailable")) {
      return {
        message: "the Hub cannot reach its key database. The key itself may be fine: try again shortly.",
        impact: "none",
        retryAfterMs: KEY_DATABASE_PAUSE_MS,
      };
    }
    if (message === "Invalid API key") {
      return { message: 'the key is unknown, revoked or expired, or it lacks the scope "mcp".' };
    }
    if (message.startsWith("Invalid Host header")) {
      return { message: `${message}. Add that name to the Hub's MCP_ALLOWED_HOSTS.` };
    }
    if (reason !== "unexpected_response") return explained;
    return {
      reason,
      message:
        "there is no MCP endpoint here. Check the url (a Hub listens on port 5002), and that MCP_ENABLED is not false.",
    };
  },
};

import * as z from "zod";
import { tryParse } from "../../transport/reply.ts";
import type { Dialect } from "../../transport/types.ts";

const ERROR = z.object({ message: z.string() });

export const dialect: Dialect = {
  // The engine has no authentication of its own; a token is for a proxy in front of it.
  authorize: (token) => ({ authorization: `Bearer ${token}` }),

  explain(reply) {
    const message = tryParse(reply.text, ERROR)?.message;
    if (reply.text.startsWith("Client sent an HTTP request to an HTTPS server")) {
      const fix = 'Name the folder of the client certificates with "certPath" or STACKHAND_DOCKER_CERT_PATH.';
      return { reason: "credential_missing", message: `The engine demands TLS. ${fix}` };
    }
    if (reply.status === 404 && (message === undefined || message === "page not found")) {
      const fix = "Check that the connection's url leads to Docker's Engine API, version 1.41 or later.";
      return { reason: "unexpected_response", message: `There is no such endpoint. ${fix}` };
    }
    // Docker answers 501 if a log driver cannot be read, and Podman answers 500.
    if (reply.status === 501 || message?.includes("cannot read logs"))
      return { reason: "unsupported", message };
    return { message };
  },
};

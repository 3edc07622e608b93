import * as z from "zod";
import { ProviderProblem } from "../../../../core/problem.ts";
import { valueOrProblem } from "../../../../core/tolerate.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { tryParse } from "../../../../transport/reply.ts";
import type { Reply } from "../../../../transport/types.ts";
import { listOf } from "../../api/schema.ts";
import type { Image, TagReference } from "../shared/images.ts";
import { allowing } from "../shared/requests.ts";

const MAX_PULL_MS = 60 * 60_000;
const MAX_DESCRIPTOR_BYTES = 1024 * 1024;
const MAX_ERROR_LENGTH = 300;
const NEEDS_LOGIN = /unauthorized|denied|authentication required|no basic auth|docker login/i;

export const LOGIN_ADVICE =
  "Stackhand has no registry logins: if the image is private, run `docker pull` on the host, then update again.";

const descriptor = z.object({
  Descriptor: z.object({ digest: z.string().regex(/^sha256:[0-9a-f]{64}$/) }),
  Platforms: listOf(z.object({ architecture: z.string().optional() })),
});

export type RegistryAnswer =
  | { status: "found"; digest: string; isMultiPlatform: boolean }
  /** With `unsupported`, the engine has no way to ask a registry, as with Podman. */
  | { status: "private" | "missing" | "unsupported" | "unreachable"; message: string };

function errorIn({ redactor }: Context, { status, text }: Reply): string {
  const message = tryParse(text, z.object({ message: z.string() }))?.message ?? `status ${status}`;
  return redactor.output(message).replace(/\s+/g, " ").trim().slice(0, MAX_ERROR_LENGTH);
}

/** Has the engine ask a registry for a tag's digest. Only pass a name that the host has pulled before. */
export async function askRegistry(
  context: Context,
  { full }: TagReference,
  deadline: number,
): Promise<RegistryAnswer> {
  const reply = await valueOrProblem(
    context.http.send({
      method: "GET",
      path: "/distribution/{name}/json",
      params: { name: full.split("/") },
      limits: { attempts: 1, replyBytes: MAX_DESCRIPTOR_BYTES, deadline },
      // The status is the registry's, so a 401 says nothing about this connection's credential.
      accepts: () => true,
    }),
  );
  if (reply instanceof ProviderProblem) {
    if (reply.reason !== "timeout") throw reply;
    return { status: "unreachable", message: "no answer in time" };
  }
  const found = tryParse(reply.text, descriptor);
  if (found) {
    // An attestation is listed as a platform named `unknown`.
    const platforms = found.Platforms.filter(({ architecture }) => architecture !== "unknown");
    return { status: "found", digest: found.Descriptor.digest, isMultiPlatform: platforms.length > 1 };
  }
  const message = errorIn(context, reply);
  if (NEEDS_LOGIN.test(message)) return { status: "private", message };
  if (/manifest unknown|name unknown/i.test(message)) return { status: "missing", message };
  const isUnsupported = reply.status === 404 && /page not found|not supported|^status/i.test(message);
  return { status: isUnsupported ? "unsupported" : "unreachable", message };
}

/** Pulls a tag or a digest, for the platform of the image that it replaces. */
export async function pullImage(
  context: Context,
  repository: string,
  version: string,
  replaced: Image,
): Promise<void> {
  const platform = [replaced.Os, replaced.Architecture, replaced.Variant].filter(Boolean).join("/");
  const reply = await context.http.send({
    method: "POST",
    path: "/images/create",
    query: { fromImage: repository, tag: version, platform },
    limits: allowing(context, MAX_PULL_MS),
    accepts: () => true,
  });
  // The engine answers 200 as soon as the download begins, and reports a later error as a line of its progress.
  const lastError = reply.text
    .split("\n")
    .filter((line) => line.includes('"error'))
    .map((line) => tryParse(line, z.object({ errorDetail: z.object({ message: z.string() }) })))
    .findLast(Boolean)?.errorDetail;
  if (reply.status === 200 && !lastError) return;
  const cause = errorIn(context, lastError ? { ...reply, text: JSON.stringify(lastError) } : reply);
  const advice = NEEDS_LOGIN.test(cause) ? ` ${LOGIN_ADVICE}` : "";
  throw new ProviderProblem(
    "upstream_error",
    `Pulling from ${repository} failed: ${cause.replace(/\.$/, "")}.${advice}`,
  );
}

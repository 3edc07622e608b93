import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Effect } from "../../core/capability.ts";
import { type Answer, failed, indeterminate } from "./answer.ts";

const MAX_BYTES = 256 * 1024;
const TOO_LARGE = "The result is above the limit of 256 KiB.";

export interface Head {
  effect: Effect;
  request: { method: string; path: string; attempted: boolean };
  http_status?: number;
}

/** Both parts must already be redacted. */
export function toToolResult(head: Head, whole: Answer): CallToolResult {
  const fits = Buffer.byteLength(JSON.stringify({ ...whole, ...head })) <= MAX_BYTES;
  const answer = fits ? whole : tooLargeAnswer(head);
  return {
    content: [{ type: "text", text: render(head, answer) }],
    structuredContent: JSON.parse(JSON.stringify({ ...answer, ...head })),
    isError: "reason" in answer,
  };
}

function tooLargeAnswer({ effect, request }: Head): Answer {
  return effect !== "read" && request.attempted
    ? indeterminate(
        "response_too_large",
        `${TOO_LARGE} The write may have applied: look before repeating it.`,
      )
    : failed("response_too_large", `${TOO_LARGE} Ask for less, with limit or lines.`);
}

/** Coolify's text appears only inside JSON, where it cannot be mistaken for one of our lines. */
function render({ effect, request, http_status }: Head, answer: Answer): string {
  const lines = {
    outcome: `${answer.outcome} (${effect})`,
    request: `${request.method} ${request.path} (${request.attempted ? "attempted" : "not attempted"})`,
    http_status,
    verification: answer.verification,
    ...("data" in answer
      ? { data: JSON.stringify(answer.data) }
      : {
          reason: answer.reason,
          message: answer.message.replace(/\p{Cc}+/gu, " "),
          evidence: JSON.stringify(answer.evidence),
        }),
  };
  return Object.entries(lines)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}: ${value}`))
    .join("\n");
}

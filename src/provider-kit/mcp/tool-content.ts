import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { isDeeperThan } from "../../core/depth.ts";
import { base64Of, bytesOf, MAX_MEDIA_BYTES, MAX_MEDIA_ITEMS, type Media } from "../../core/media.ts";
import { ProviderProblem } from "../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../core/result.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Tools } from "../../transport/mcp/types.ts";

const MAX_ERROR_LENGTH = 1500;
const MAX_JSON_DEPTH = 64;
const MAX_SUMMARY_LENGTH = 2000;

export function toolsOf({ tools, connection }: Context): Tools {
  if (!tools) throw new Error(`"${connection.name}" is not an MCP server`);
  return tools;
}

/**
 * Converts a tool's result to data: JSON is parsed, other text stays a string, and several items become a list. Binary
 * items are attached to the result, and only described in the data.
 */
export function dataOf(context: Context, { content, structuredContent }: CallToolResult): unknown {
  const items = content.map((item) => dataOfItem(context, item));
  const structured = isDeeperThan(structuredContent, MAX_JSON_DEPTH) ? null : (structuredContent ?? null);
  if (items.length === 0) return structured;
  if (isSummary(items, structured)) return [...items, structured];
  return items.length === 1 ? items[0] : items;
}

/** Whether the text only summarises the structured content. Most servers repeat all of it as text. */
function isSummary(items: unknown[], structured: unknown): boolean {
  if (!items.every((item) => typeof item === "string")) return false;
  const text = items.join("\n");
  const saysMore = (value: unknown): boolean =>
    typeof value === "object" ? Object.values(value ?? {}).some(saysMore) : !text.includes(String(value));
  return text.length <= MAX_SUMMARY_LENGTH && saysMore(structured);
}

/** The text of a result that has `isError`, redacted and cut. */
export function errorTextOf({ redactor }: Context, { content }: CallToolResult): string {
  const text = content.flatMap((item) => (item.type === "text" ? item.text : [])).join("\n");
  // Redact first, because truncating could leave part of a secret that the redactor no longer recognises.
  const redacted = redactor.text(text.slice(0, 20 * MAX_ERROR_LENGTH));
  return redacted.slice(0, MAX_ERROR_LENGTH).trim() || "no explanation";
}

export function toolFailure(context: Context, tool: string, result: CallToolResult): ProviderProblem {
  const message = `The tool ${tool} of "${context.connection.name}" failed. Its error (untrusted text): `;
  return new ProviderProblem("upstream_error", message + errorTextOf(context, result));
}

function dataOfItem(context: Context, item: ContentBlock): unknown {
  switch (item.type) {
    case "text":
      return parsedOrText(item.text);
    case "image":
    case "audio":
      return attachMedia(context, { type: item.type, data: item.data, mimeType: item.mimeType });
    case "resource_link":
      return { type: item.type, uri: item.uri, name: item.name, description: item.description };
    case "resource": {
      const { resource } = item;
      const { uri, mimeType } = resource;
      if ("text" in resource) return { type: item.type, uri, mimeType, text: resource.text };
      return attachMedia(context, { type: item.type, resource: { uri, mimeType, blob: resource.blob } });
    }
  }
}

/** JSON is parsed so that `select` can pick from it, and so that secret fields are found. */
function parsedOrText(text: string): unknown {
  // Parsing would round an id that is this large.
  for (const [, digits] of text.matchAll(/[:,[]\s*-?(\d{16,})/g)) {
    if (!Number.isSafeInteger(Number(digits))) return text;
  }
  try {
    const value: unknown = JSON.parse(text);
    const isData = (isJsonObject(value) || Array.isArray(value)) && !isDeeperThan(value, MAX_JSON_DEPTH);
    return isData ? value : text;
  } catch {
    return text;
  }
}

function attachMedia(context: Context, media: Media): JsonObject {
  const { uri, mimeType } = media.type === "resource" ? media.resource : { ...media, uri: undefined };
  const withheld = whyWithheld(context, media, `${uri} ${mimeType}`);
  return {
    type: media.type,
    uri,
    mimeType,
    bytes: bytesOf(media),
    ...(withheld ? { withheld } : { attached: true }),
  };
}

function whyWithheld({ attach, redactor }: Context, media: Media, label: string): string | undefined {
  const overLimit = `A call returns at most ${MAX_MEDIA_ITEMS} binary items, of ${MAX_MEDIA_BYTES / 2 ** 20} MiB in total.`;
  if (!attach) return "Only an MCP client is given binary content.";
  if (bytesOf(media) > MAX_MEDIA_BYTES) return overLimit;
  // Binary content may be a text file that contains a password.
  const text = `${label}\n${Buffer.from(base64Of(media), "base64")}`;
  if (redactor.output(text) !== text) return "The content seems to contain a secret.";
  return attach(media) ? undefined : overLimit;
}

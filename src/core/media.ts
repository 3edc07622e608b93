/** Binary content that is returned with a result, in MCP's format. `data` and `blob` are base64. */
export type Media =
  | { type: "image" | "audio"; data: string; mimeType: string }
  | { type: "resource"; resource: { uri: string; blob: string; mimeType?: string } };

export const MAX_MEDIA_ITEMS = 4;
export const MAX_MEDIA_BYTES = 2 * 1024 * 1024;

/** Adds an item to the result. Returns false if that would exceed the limits. */
export type Attach = (media: Media) => boolean;

export function base64Of(media: Media): string {
  return media.type === "resource" ? media.resource.blob : media.data;
}

export function bytesOf(media: Media): number {
  return Buffer.byteLength(base64Of(media), "base64");
}

/** The attachments of one call's result. */
export class Attachments {
  readonly items: Media[] = [];

  readonly attach: Attach = (media) => {
    const bytes = [...this.items, media].reduce((sum, item) => sum + bytesOf(item), 0);
    const fits = this.items.length < MAX_MEDIA_ITEMS && bytes <= MAX_MEDIA_BYTES;
    if (fits) this.items.push(media);
    return fits;
  };
}

/** Binary content that travels beside a result, as MCP writes it. `data` and `blob` are base64. */
export type Media =
  | { type: "image" | "audio"; data: string; mimeType: string }
  | { type: "resource"; resource: { uri: string; blob: string; mimeType?: string } };

export const MAX_MEDIA_ITEMS = 4;
export const MAX_MEDIA_BYTES = 2 * 1024 * 1024;

/** Takes an item for the caller, and says whether there was room for it. */
export type Attach = (media: Media) => boolean;

export function base64Of(media: Media): string {
  return media.type === "resource" ? media.resource.blob : media.data;
}

export function bytesOf(media: Media): number {
  return Buffer.byteLength(base64Of(media), "base64");
}

/** What one call may bring with it. */
export class Attachments {
  readonly items: Media[] = [];

  readonly attach: Attach = (media) => {
    const bytes = [...this.items, media].reduce((sum, item) => sum + bytesOf(item), 0);
    const fits = this.items.length < MAX_MEDIA_ITEMS && bytes <= MAX_MEDIA_BYTES;
    if (fits) this.items.push(media);
    return fits;
  };
}

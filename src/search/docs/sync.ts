import { mkdir } from "node:fs/promises";
import { urlToHttpOptions } from "node:url";
import { stripVTControlCharacters } from "node:util";
import writeFileAtomic from "write-file-atomic";
import { messageOf, Problem } from "../../core/problem.ts";
import { exchange } from "../../transport/exchange.ts";
import { indexPath, type Page } from "./pages.ts";

export const COOLIFY_INDEX = "https://coolify.io/docs/llms.txt";

const TIMEOUT_MS = 30_000;
const MAX_CHARACTERS = 5_000_000;
const LINK_ITEM = /^[-*+] \[(.{1,300}?)\]\((\S{1,1000}?)\)(?: ?: ?(.*))?$/;

/** An llms.txt file is a Markdown list of links, each with a line about its page. */
export function parseIndex(text: string, base: string): Page[] {
  return stripVTControlCharacters(text)
    .split(/[\r\n]+/)
    .flatMap((line) => {
      const tidy = line
        .slice(0, 2000)
        .replace(/[\s\p{Cc}]+/gu, " ")
        .trim();
      const [, title, link = "", about = ""] = LINK_ITEM.exec(tidy) ?? [];
      const url = title ? addressOf(link, base) : null;
      return title && url?.protocol.startsWith("http") ? [{ title, text: about, url: url.href }] : [];
    });
}

/** Coolify's index is at `/docs/llms.txt`, and writes `/guide` for the page at `/docs/guide`. */
function addressOf(link: string, base: string): URL | null {
  const folder = new URL(".", base).pathname;
  const lacksFolder = /^\/(?!\/)/.test(link) && !`${link}/`.startsWith(folder);
  return URL.parse(lacksFolder ? `.${link}` : link, base);
}

/** Downloads the index and replaces the local copy, unless it has no pages. Returns the number of pages. */
export async function syncDocs(dataDir: string, address: string): Promise<number> {
  const pages = parseIndex(await download(address), address);
  if (pages.length === 0) {
    throw new Problem(
      "unexpected_response",
      `${address} lists no pages as "- [title](link)". The earlier copy is kept.`,
    );
  }
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  await writeFileAtomic(indexPath(dataDir), JSON.stringify(pages));
  return pages.length;
}

async function download(address: string): Promise<string> {
  const url = URL.parse(address);
  if (!url?.protocol.startsWith("http"))
    throw new Problem("invalid_arguments", "The address must start with https:// or http://.");
  const options = {
    ...urlToHttpOptions(url),
    rejectUnauthorized: true,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  const reply = await exchange(options, undefined).catch((error: unknown) => {
    throw new Problem(
      "network_error",
      `${address} could not be fetched (${messageOf(error)}). Check the network, or pass --url.`,
    );
  });
  if (reply.status !== 200) {
    throw new Problem(
      "upstream_error",
      `${address} answered ${reply.status}. Pass its new address with --url.`,
    );
  }
  if (reply.text.length > MAX_CHARACTERS)
    throw new Problem("too_large", `${address} is above 5 MB, too large for an index.`);
  return reply.text;
}

import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { outputIfInstalled } from "./installed.ts";

export const hasChromium = outputIfInstalled("chromium", ["--version"]) !== undefined;

/** One Chromium for a file's tests. The returned function opens a page with cookies of its own. */
export function useChromium() {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  // A new context costs Chromium seconds, so the first page of each test is a tab in this one.
  let shared: Awaited<ReturnType<typeof browser.newContext>>;
  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: outputIfInstalled("which", ["chromium"]).trim(),
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    shared = await browser.newContext();
    // The window would close with its last tab.
    await shared.newPage();
  });
  afterAll(() => browser.close());

  return async (url, { viewport = { width: 1360, height: 860 }, colorScheme = "light" } = {}) => {
    const context = shared.pages().length === 1 ? shared : await browser.newContext();
    const page = await context.newPage();
    await Promise.all([page.setViewportSize(viewport), page.emulateMedia({ colorScheme })]);
    page.setDefaultTimeout(20_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(`a script opened ${dialog.type()}`));
    page.on("console", (message) => {
      if (/Content Security Policy|Trusted/.test(message.text())) faults.push(message.text());
    });
    onTestFinished(async () => {
      await page.close();
      await (context === shared ? context.clearCookies() : context.close());
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

export function press(within, name) {
  return within.getByRole("button", { name, exact: true }).click();
}

export function follow(within, name) {
  return within.getByRole("link", { name }).first().click();
}

export function sees(within, text) {
  return within.getByText(text).first().waitFor();
}
